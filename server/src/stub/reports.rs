//! What a stub says about its threads at a stop, in GDB's words or in LLDB's.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::remote::{Remote, number};
use super::target_xml;
use crate::process::{Access, Error, Lane, Result, ThreadId};

const MAX_THREADS: usize = 1 << 16;
/// The thread of a stub that has no notion of threads.
const ONLY_THREAD: u64 = 1;

/// One thread's part of a stop: an entry of `jThreadsInfo`, or a `T` or `S` packet.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Report {
    /// Zero if the stub names none.
    pub(super) tid: u64,
    pub(super) name: String,
    /// As the stub numbers it.
    pub(super) signal: u8,
    /// LLDB's name for the reason, into which GDB's keys are translated.
    pub(super) reason: Option<String>,
    pub(super) description: Option<String>,
    /// The address and the kind of a `watch`, `rwatch` or `awatch` key.
    #[serde(skip)]
    pub(super) watch: Option<(u64, Access)>,
    lane: Option<u32>,
    simd: Option<u64>,
    inactive: bool,
    /// Hex values, by the stub's numbers.
    registers: BTreeMap<usize, String>,
}

impl Report {
    /// `None` for anything but a `T` or `S` packet.
    pub(super) fn parse(packet: &str) -> Option<Self> {
        let (signal, pairs) = packet.strip_prefix(['T', 'S'])?.split_at_checked(2)?;
        let mut report = Self { signal: number(signal)? as u8, ..Self::default() };
        let text = |digits| Some(String::from_utf8_lossy(&hex::decode(digits).ok()?).into_owned());
        let mut implied = None;
        for (key, value) in pairs.split(';').filter_map(|pair| pair.split_once(':')) {
            let watch = |access| Some((number(value)?, access));
            match key {
                "thread" => report.tid = thread_id(value).unwrap_or(0),
                "name" => report.name = value.into(),
                "hexname" => report.name = text(value).unwrap_or_default(),
                "reason" => report.reason = Some(value.into()),
                "description" => report.description = text(value),
                "watch" => report.watch = watch(Access::Write),
                "rwatch" => report.watch = watch(Access::Read),
                "awatch" => report.watch = watch(Access::Any),
                "library" => implied = Some("dyld"),
                "replaylog" if value == "begin" => implied = Some("history boundary"),
                "lane" => report.lane = value.parse().ok(),
                "simd" => report.simd = value.parse().ok(),
                "inactive" => report.inactive = value != "0",
                _ => report.registers.extend(number(key).map(|it| (it as usize, value.into()))),
            }
        }
        report.reason = implied.map(Into::into).or(report.reason);
        Some(report)
    }

    pub(super) fn id(&self) -> ThreadId {
        ThreadId(self.tid)
    }

    pub(super) fn lane(&self) -> Option<Lane> {
        Some(Lane { group: self.simd?, index: self.lane?, active: !self.inactive })
    }

    pub(super) fn registers(&self) -> Vec<(usize, Vec<u8>)> {
        self.registers
            .iter()
            .filter_map(|(&number, value)| Some((number, hex::decode(value).ok()?)))
            .collect()
    }
}

/// Lists a stub's threads. It tries each packet that could help until the stub shows that it lacks it.
pub(super) struct Lister {
    has_threads_info: bool,
    has_xml: bool,
    has_stop_info: bool,
    has_extra_info: bool,
    has_threads: bool,
}

impl Lister {
    pub(super) fn new(has_xml: bool) -> Self {
        Self {
            has_threads_info: true,
            has_xml,
            has_stop_info: true,
            has_extra_info: true,
            has_threads: true,
        }
    }

    /// Whether the stub speaks LLDB's extensions, as far as the last list showed.
    pub(super) fn knows_lldb(&self) -> bool {
        self.has_threads_info
    }

    /// Whether the ids of the last list are the stub's own.
    pub(super) fn has_threads(&self) -> bool {
        self.has_threads
    }

    /// Every thread, led by the one of the stop reply.
    pub(super) fn list(&mut self, remote: &mut Remote, mut lead: Report) -> Result<Vec<Report>> {
        let mut reports = match self.threads_info(remote)? {
            Some(reports) => reports,
            None => self.one_by_one(remote)?,
        };
        reports.retain(|it| it.tid != 0);
        self.has_threads = lead.tid != 0 || !reports.is_empty();
        if lead.tid == 0 {
            lead.tid = reports.first().map_or(ONLY_THREAD, |it| it.tid);
        }
        reports.sort_by_key(|it| it.tid);
        reports.dedup_by_key(|it| it.tid);
        if let Ok(index) = reports.binary_search_by_key(&lead.tid, |it| it.tid) {
            let listed = reports.remove(index);
            if lead.name.is_empty() {
                lead.name = listed.name;
            }
            if lead.lane.is_none() {
                (lead.lane, lead.simd, lead.inactive) = (listed.lane, listed.simd, listed.inactive);
            }
        }
        reports.insert(0, lead);
        Ok(reports)
    }

    fn threads_info(&mut self, remote: &mut Remote) -> Result<Option<Vec<Report>>> {
        let reply = ask_if(&mut self.has_threads_info, remote, "jThreadsInfo")?;
        self.has_threads_info = reply.starts_with('[');
        let bad = |error| Error::other(format!("the stub's jThreadsInfo is bad: {error}"));
        self.has_threads_info.then(|| serde_json::from_str(&reply).map_err(bad)).transpose()
    }

    fn one_by_one(&mut self, remote: &mut Remote) -> Result<Vec<Report>> {
        let ids = thread_ids(remote)?;
        let mut names = if self.has_xml { names(remote)? } else { HashMap::new() };
        let mut reports = Vec::new();
        for tid in ids {
            let stop = ask_if(&mut self.has_stop_info, remote, &format!("qThreadStopInfo{tid:x}"))?;
            let mut report = Report { tid, ..Report::parse(&stop).unwrap_or_default() };
            if let Some(name) = names.remove(&tid) {
                report.name = name;
            } else if report.name.is_empty() {
                let text =
                    ask_if(&mut self.has_extra_info, remote, &format!("qThreadExtraInfo,{tid:x}"))?;
                report.name = String::from_utf8_lossy(&hex::decode(text).unwrap_or_default())
                    .trim_matches(['\0', ' '])
                    .into();
            }
            reports.push(report);
        }
        Ok(reports)
    }
}

/// Asks while `is_known`, which the empty reply ends.
fn ask_if(is_known: &mut bool, remote: &mut Remote, request: &str) -> Result<String> {
    let reply = if *is_known { remote.ask(request)? } else { String::new() };
    *is_known = !reply.is_empty();
    Ok(reply)
}

fn thread_ids(remote: &mut Remote) -> Result<Vec<u64>> {
    let (mut ids, mut reply) = (Vec::new(), remote.ask("qfThreadInfo")?);
    while let Some(list) = reply.strip_prefix('m') {
        ids.extend(list.split(',').map(thread_id));
        if ids.len() > MAX_THREADS {
            return Err(Error::other(format!("the stub lists more than {MAX_THREADS} threads")));
        }
        reply = remote.ask("qsThreadInfo")?;
    }
    Ok(ids.into_iter().flatten().collect())
}

fn names(remote: &mut Remote) -> Result<HashMap<u64, String>> {
    let text = String::from_utf8_lossy(&remote.download("threads", "")?).into_owned();
    let name = |node: roxmltree::Node| {
        Some((thread_id(node.attribute("id")?)?, node.attribute("name").or(node.text())?.into()))
    };
    Ok(target_xml::parse(&text, "thread list")?.descendants().filter_map(name).collect())
}

fn thread_id(text: &str) -> Option<u64> {
    number(text.rsplit('.').next()?).filter(|&id| id != 0)
}
