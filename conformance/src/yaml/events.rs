//! The events of the parser beneath `serde_yaml`, which itself reads a whole file before it stops.
//!
//! The limits hold only if both passes read a text alike, so this is that very parser, through its unsafe API.
//! Its safe port, `libyaml-safer`, panics on some texts, such as `[!a,]`.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use libyaml_rs as sys;

pub(super) enum Kind {
    Scalar,
    Alias,
    /// The start of a list or a map.
    Open,
    Close,
    /// The edges of streams and documents.
    Other,
}

pub(super) struct Event {
    pub(super) kind: Kind,
    /// The anchor that it defines, or that an alias names.
    pub(super) anchor: Option<Vec<u8>>,
    pub(super) span: Range<usize>,
}

/// Ends at the end of the text, or at its first syntax error.
pub(super) struct Events<'a> {
    /// Boxed, because the parser points to itself.
    parser: *mut sys::yaml_parser_t,
    text: PhantomData<&'a str>,
}

impl<'a> Events<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let parser = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: the first call initialises the parser, and `text` outlives it.
        unsafe {
            assert!(sys::yaml_parser_initialize(parser).ok, "out of memory");
            sys::yaml_parser_set_encoding(parser, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(parser, text.as_ptr(), text.len() as u64);
        }
        Self { parser, text: PhantomData }
    }
}

impl Iterator for Events<'_> {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let mut event = MaybeUninit::uninit();
        // SAFETY: a successful parse fills the event. Its type says which member of the union is
        // live, an anchor is null or a C string, and all is copied before the event is freed.
        unsafe {
            sys::yaml_parser_parse(self.parser, event.as_mut_ptr()).ok.then_some(())?;
            let event = event.assume_init_mut();
            let (kind, anchor) = match event.type_ {
                sys::YAML_NO_EVENT => return None,
                sys::YAML_SCALAR_EVENT => (Kind::Scalar, event.data.scalar.anchor),
                sys::YAML_ALIAS_EVENT => (Kind::Alias, event.data.alias.anchor),
                sys::YAML_SEQUENCE_START_EVENT => (Kind::Open, event.data.sequence_start.anchor),
                sys::YAML_MAPPING_START_EVENT => (Kind::Open, event.data.mapping_start.anchor),
                sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => {
                    (Kind::Close, std::ptr::null_mut())
                }
                _ => (Kind::Other, std::ptr::null_mut()),
            };
            let anchor =
                (!anchor.is_null()).then(|| CStr::from_ptr(anchor.cast()).to_bytes().to_vec());
            let span = event.start_mark.index as usize..event.end_mark.index as usize;
            sys::yaml_event_delete(event);
            Some(Event { kind, anchor, span })
        }
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` boxed and initialised the parser, and nothing uses it after this.
        unsafe {
            sys::yaml_parser_delete(self.parser);
            drop(Box::from_raw(self.parser));
        }
    }
}
