//! A device that is shaped like the vendors' plugins wherever they differ from the reference.

use std::fs;

use goblin::elf::Elf;
use lanewise_conformance::outcome::Status;
use serde_json::{Value as Json, json};

use crate::certify::Setup;
use crate::fault::{Fault, LIBRARY_INFO, Side, device};
use crate::tap::Tap;
use crate::text::find;

pub(crate) fn server() -> Fault {
    device("like-a-vendors", "")
        .under("legal")
        .in_fork_dialect()
        .with_all_lanes()
        // Intel's placeholder is always there, and its lists hold only active lanes.
        .on("qfThreadInfo", list_placeholder_and_active_lanes)
        .answer("jThreadsInfo|QListThreadsInStopReply", "")
        .without("QListThreadsInStopReply")
        .without("qXfer:threads:read")
        // Intel's stop reason is on one lane of a warp.
        .on("qThreadStopInfo", |it| {
            if format!("qThreadStopInfo{}", it.stopped_thread()) != it.request {
                it.edit("^T05(.*)reason:breakpoint;", "T00$1");
            }
        })
        // AMD's arguments are in registers with a word for each lane.
        .on("qXfer:features", |it| {
            let wide = r#"<reg name="v0" bitsize="1024" regnum="200"/></feature></target>"#;
            it.edit_document(r"</feature>\s*</target>", wide);
        })
        .edit("p", "^....105a$", "00000000")
        .on("pc8", read_wide_register)
        .answer("[gG]", "")
        // NVIDIA's code objects have no file, and each section has its own address.
        .without("qXfer:libraries:read")
        .edit("jLLDBSettings", ":true", ":false")
        .and(Side::Host)
        .json(LIBRARY_INFO, |reply| {
            reply["library_infos"].as_array_mut().into_iter().flatten().for_each(anonymise);
        })
}

pub(crate) fn is_certified(server: &Fault) {
    let options = ["--profile=device,lanes,loader,spaces", "--timeout=60"];
    let outcome = Setup::new(server).certify(&options);
    let not_passed = outcome.run.cases.iter().filter(|it| it.status != Status::Passed);
    let not_passed: Vec<_> = not_passed.map(|it| (it.id.as_str(), it.status)).collect();
    assert_eq!(not_passed, [("lanes/each-lane-reports-hit", Status::Warned)], "{outcome}");
}

fn list_placeholder_and_active_lanes(it: &mut Tap) {
    let mut threads = it.threads();
    // The reference also calls the lanes of a warp at a barrier inactive, which Intel's would list.
    if threads.len() < 32 {
        threads.retain(|id| !it.ask(&format!("qThreadStopInfo{id}")).contains("inactive:1"));
    }
    threads.retain(|id| id != "1");
    threads.insert(0, "1".into());
    it.answer(format!("m{}", threads.join(",")));
}

/// The other lanes' words hold a tag too, so only the right word gives the right lane.
fn read_wide_register(it: &mut Tap) {
    let selected = it.earlier("Hg").next().map(|(request, _)| request[2..].to_owned());
    let thread = it.named_thread().or(selected).unwrap();
    let slot = find(&it.ask(&format!("qThreadStopInfo{thread}")), ";lane:([0-9]+)");
    let mut words = vec!["ffff105a".to_owned(); 32];
    words[slot.map_or(0, |it| it.parse().unwrap())] = it.ask(&format!("pa;thread:{thread};"));
    it.answer(words.concat());
}

fn anonymise(library: &mut Json) {
    let bytes = fs::read(library["pathname"].as_str().unwrap()).unwrap();
    let (elf, slide) = (Elf::parse(&bytes).unwrap(), library["load_address"].as_u64().unwrap());
    let sections = elf.section_headers.iter().filter(|it| it.is_alloc()).map(
        |it| json!({"names": [&elf.shdr_strtab[it.sh_name]], "load_address": it.sh_addr + slide}),
    );
    *library = json!({
        "pathname": format!("cubin-{slide:x}"),
        "load": library["load"],
        "loaded_sections": sections.collect::<Json>(),
        "elf_image_base64": "f0VMRg==",
    });
}
