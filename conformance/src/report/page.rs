//! The report for people: one page with no script, which loads nothing.

use minijinja::{Environment, Value, context};

use super::parts::{details, transcript_path};
use crate::contract::Clause;
use crate::head::Head;
use crate::outcome::{CaseResult, Cause, LABELS, Run, Status, Verdict};
use crate::released;
use crate::scenario::Suite;
use crate::traffic::Side;

/// How many packets a sequence diagram shows.
const ARROWS: usize = 14;

/// A report of revision 1 is drawn with the template of that time, which uses a part of the same values.
pub(super) fn render(run: &Run, suite: &Suite, lanewise: &str) -> String {
    let numbered = || run.cases.iter().enumerate();
    let profiles = run.profiles.iter().map(|&profile| {
        context! { name => profile.name(), tally => tally(run, run.cases.iter().filter(|it| it.profile == profile)) }
    });
    let mut problems: Vec<_> = numbered().filter(|(_, case)| !case.findings.is_empty()).collect();
    let is_shown_by_its_cause = |id| run.causes.iter().any(|it| it.cases.contains(id));
    problems.retain(|(_, case)| !is_shown_by_its_cause(&case.id));
    problems.sort_by_key(|(_, case)| case.status);
    let clean = || numbered().filter(|(_, case)| case.findings.is_empty());
    let skipped = clean().filter(|(_, case)| case.status == Status::Skipped);
    let inapplicable = clean().filter(|(_, case)| !case.applies);
    let contract = suite.contract().sections.iter().map(|it| (it.name.as_str(), &it.clauses[..]));
    let own: Vec<_> = suite
        .clauses()
        .filter(|own| suite.contract().clauses().all(|it| it.id != own.id))
        .cloned()
        .collect();
    let sections =
        contract.chain([("the vendor's own", &own[..])]).filter_map(|(name, clauses)| {
            let rows: Vec<_> = clauses.iter().filter_map(|clause| row(clause, run)).collect();
            (!rows.is_empty()).then(|| context! { name, clauses => rows })
        });
    let card = |(index, case)| card(index, case, suite);
    let page = context! {
        name => run.name.as_str(),
        verdict => run.verdict.to_string(),
        reservations => run.reservations(),
        reasons => reasons(run),
        suite_digest => run.suite_digest.as_str(),
        server_digest => run.server_digest.as_deref(),
        lanewise,
        head => run.head.as_ref().map(head),
        causes => run.causes.iter().map(|it| cause(it, run, suite)).collect::<Vec<_>>(),
        tally => tally(run, run.cases.iter()),
        profiles => profiles.collect::<Vec<_>>(),
        problems => problems.into_iter().map(card).collect::<Vec<_>>(),
        skipped => skipped.map(card).collect::<Vec<_>>(),
        inapplicable => inapplicable.map(card).collect::<Vec<_>>(),
        sections => sections.collect::<Vec<_>>(),
    };
    let (html, css) = match run.head {
        Some(_) => (include_str!("page.html"), include_str!("page.css")),
        None => (
            released::file("conformance/src/report/page.html"),
            released::file("conformance/src/report/page.css"),
        ),
    };
    // A template whose name ends in `.html` escapes every value.
    let mut templates = Environment::new();
    let rendered = templates
        .add_template("page.css", css)
        .and_then(|()| templates.render_named_str("page.html", html, page));
    rendered.expect("the template is valid")
}

fn head(head: &Head) -> Value {
    let quoted = |word: &String| {
        if word.contains(char::is_whitespace) { format!("{word:?}") } else { word.clone() }
    };
    let files = head
        .files
        .iter()
        .map(|it| context! { name => it.path.as_str(), sha256 => it.sha256.as_str() });
    let fixtures = head.fixtures.iter().map(|it| {
        context! { name => it.name.as_str(), sha256 => it.sha256.as_str(), origin => it.origin.name() }
    });
    context! {
        revision => head.contract_revision,
        date => head.date.as_str(),
        command => head.command.iter().map(quoted).collect::<Vec<_>>().join(" "),
        baseline => head.baseline.iter().map(quoted).collect::<Vec<_>>().join(" "),
        version => head.server_version.as_deref(),
        dialect => head.dialect.map(|it| format!("{it:?}").to_lowercase()),
        abilities => head.abilities.join(", "),
        files => files.collect::<Vec<_>>(),
        fixtures => fixtures.collect::<Vec<_>>(),
    }
}

/// A cause: the case that shows it best in full, and a line for each of the others.
fn cause(cause: &Cause, run: &Run, suite: &Suite) -> Value {
    let numbered = |id: &String| run.cases.iter().enumerate().find(|it| it.1.id == *id);
    let mut cases = cause.cases.iter().filter_map(numbered);
    let first = cases.next().map(|(index, case)| card(index, case, suite));
    let others = cases.map(|(index, case)| {
        let finding = case.findings.iter().find(|it| it.clause == cause.clause);
        context! {
            number => index + 1,
            id => case.id.as_str(),
            label => case.label(),
            message => finding.map(|it| it.message.as_str()),
            transcript => transcript_path(index, case),
        }
    });
    context! {
        clause => cause.clause.as_str(),
        title => suite.clause(&cause.clause).map(|it| it.title.as_str()),
        first,
        others => others.collect::<Vec<_>>(),
    }
}

fn reasons(run: &Run) -> Vec<String> {
    let stale = run.stale_waivers.iter().map(|waiver| format!("Stale waiver: {waiver}"));
    let reasons = [
        (
            run.verdict == Verdict::Certified,
            "Every case of these profiles ran, and none broke a MUST without a waiver.",
        ),
        (run.filtered, "Options left some cases out, so this run cannot certify."),
        (
            run.count(Status::Skipped) > 0,
            "Some cases could not be judged, so this run cannot certify.",
        ),
    ];
    let reasons = reasons.iter().filter(|it| it.0).map(|it| it.1.to_owned());
    reasons.chain(stale).chain(run.shortfalls()).chain(run.caveats()).collect()
}

fn tally<'a>(run: &Run, cases: impl Iterator<Item = &'a CaseResult> + Clone) -> Vec<Value> {
    let (labels, label_of): (Vec<_>, fn(&CaseResult) -> String) = match run.head {
        Some(_) => (LABELS.iter().map(ToString::to_string).collect(), |it| it.label().to_owned()),
        None => (Status::ALL.map(|it| it.to_string()).into(), |it| it.status.to_string()),
    };
    let count = |label: &str| cases.clone().filter(|it| label_of(it) == label).count();
    labels
        .iter()
        .map(|label| context! { status => label.as_str(), count => count(label) })
        .collect()
}

fn card(index: usize, case: &CaseResult, suite: &Suite) -> Value {
    let findings = case.findings.iter().map(|finding| {
        let clause = suite.clause(&finding.clause);
        context! {
            clause => finding.clause.as_str(),
            level => finding.level.to_string(),
            text => clause.map(|it| it.text.as_str()),
            symptom => clause.map(|it| it.symptom.as_str()),
            message => finding.message.as_str(),
            details => details(finding).map(|(label, text)| context! { label, text }).collect::<Vec<_>>(),
        }
    });
    context! {
        number => index + 1,
        id => case.id.as_str(),
        title => case.title.as_str(),
        status => case.status.to_string(),
        label => case.label(),
        note => case.note.as_deref(),
        output => case.server_output.as_deref(),
        client_output => case.client_output.as_deref(),
        findings => findings.collect::<Vec<_>>(),
        sequence => sequence(case),
        transcript => transcript_path(index, case),
    }
}

/// The packets that led to the case's gravest finding. The last is the one at fault.
fn sequence(case: &CaseResult) -> Vec<Value> {
    let end = case.findings.iter().min_by_key(|finding| finding.level).map_or(0, |it| it.events);
    let events = case.events.iter().take(end).rev();
    // An acknowledgement is worth a row only as the server's last word.
    let shown = events
        .enumerate()
        .filter(|(age, it)| !it.is_ack() || (*age == 0 && it.side == Side::Server));
    let first_device = case.first_device();
    let arrows = shown.take(ARROWS).enumerate().map(|(age, (_, event))| {
        context! {
            target => if first_device.is_some_and(|it| event.channel >= it) { "device" } else { "host" },
            way => if event.side == Side::Client { "request" } else { "reply" },
            culprit => age == 0,
            text => event.act.to_string(),
        }
    });
    arrows.collect::<Vec<_>>().into_iter().rev().collect()
}

/// A clause's row of the matrix, if any case was about it or watched for it.
fn row(clause: &Clause, run: &Run) -> Option<Value> {
    let result = |case: &CaseResult| match case.findings.iter().find(|it| it.clause == clause.id) {
        Some(_) if case.status == Status::Waived => Status::Waived,
        Some(finding) => Status::earned_by(std::slice::from_ref(finding)),
        // A case that ended early, over another clause, has not tested this one.
        None if matches!(case.status, Status::Passed | Status::Warned) && case.applies => {
            Status::Passed
        }
        None => Status::Skipped,
    };
    let cases = run.cases.iter().enumerate().filter(|(_, case)| case.clauses.contains(&clause.id));
    let cases: Vec<_> = cases.map(|(index, case)| (index, case, result(case))).collect();
    let watched =
        run.cases.iter().filter(|case| case.watched.contains(&clause.id.as_str())).count();
    let gravest = [Status::Failed, Status::Warned, Status::Waived, Status::Passed, Status::Skipped]
        .into_iter()
        .find(|&status| {
            cases.iter().any(|it| it.2 == status) || (status == Status::Passed && watched > 0)
        })?;
    let cells = cases.iter().map(|&(index, case, status)| {
        let shown = !case.findings.is_empty() || case.status == Status::Skipped || !case.applies;
        context! { number => index + 1, id => case.id.as_str(), status => status.to_string(), shown }
    });
    Some(context! {
        id => clause.id.as_str(),
        level => clause.level.to_string(),
        title => clause.title.as_str(),
        text => clause.text.as_str(),
        status => gravest.to_string(),
        cells => cells.collect::<Vec<_>>(),
        watched,
    })
}
