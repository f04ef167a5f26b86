//! People's text, made safe for a terminal, a page and XML.

use std::borrow::Cow;

/// Spells out the characters that a terminal acts on or that XML forbids, as `\u001b`. Lines and tabs stay.
///
/// That is JSON's spelling too, so a JSON text keeps its meaning.
pub fn visible(text: &str) -> Cow<'_, str> {
    spell_out(text, |it| is_unsafe(it) && !matches!(it, '\n' | '\t'))
}

/// [`visible`], for a name, a title or a reason, which must not start a line of its own.
pub fn one_line(text: &str) -> Cow<'_, str> {
    spell_out(text.trim_end_matches('\n'), is_unsafe)
}

fn is_unsafe(character: char) -> bool {
    // The two ranges turn the direction of what follows.
    character.is_control()
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

fn spell_out(text: &str, is_spelled: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_spelled) {
        return text.into();
    }
    let spell = |it| if is_spelled(it) { format!("\\u{:04x}", u32::from(it)) } else { it.into() };
    text.chars().map(spell).collect::<String>().into()
}
