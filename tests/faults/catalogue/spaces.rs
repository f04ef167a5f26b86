//! Faults in address spaces.

use serde_json::json;

use super::each;
use crate::fault::{Fault, device};
use crate::tap::Tap;
use crate::text::{find, swapped};

/// The reference plugin's ids.
const GLOBAL: &str = "[mx].*address_space:1;";
const SHARED: &str = "[mx].*address_space:2;";
const PRIVATE: &str = "[mx].*address_space:3;";
const READ: &str = "m.*address_space";
const WRITE: &str = "M.*address_space";

pub(super) fn faults() -> Vec<Fault> {
    [listing(), reads(), writes()].into_iter().flatten().collect()
}

fn listing() -> Vec<Fault> {
    vec![
        device("spaces-are-not-announced", "SPACES-01").without("address-spaces"),
        device("idle-device-lists-no-spaces", "SPACES-01").on("jAddressSpacesInfo", |it| {
            if it.threads().len() == 1 {
                it.answer("[]");
            }
        }),
        device("no-space-is-thread-specific", "SPACES-03")
            .seen_in("spaces/private-is-thread-specific")
            .json("jAddressSpacesInfo", |all| {
                each(all, |space| space["is_thread_specific"] = json!(false))
            }),
        // The list gives 17 to 19, so the suffix has to be 11 to 13.
        device("space-id-is-read-as-decimal", "SPACES-05")
            .json("jAddressSpacesInfo", |all| {
                each(all, |space| {
                    space["space_id"] = json!(space["space_id"].as_u64().map(|it| it + 16))
                });
            })
            .on("[mxM].*address_space", |it| {
                let id = find(&it.request, "address_space:([0-9]+)")
                    .and_then(|it| it.parse::<i64>().ok());
                it.rewrite(
                    "address_space:[^;]*",
                    &format!("address_space:{}", id.unwrap_or(0) - 16),
                );
            }),
    ]
}

fn reads() -> Vec<Fault> {
    vec![
        device("suffix-is-ignored", "SPACES-02").rewrite("([mx][^;]*);.*", "$1"),
        device("suffix-is-ignored-on-binary-reads", "SPACES-02").rewrite("(x[^;]*);.*", "$1"),
        device("suffix-sticks-to-later-reads", "SPACES-02")
            .seen_in("spaces/suffix-does-not-stick")
            .on("m[^;]*$", |it| {
                let suffix = it.earlier(READ).next().and_then(|last| find(&last.0, "(;.*)"));
                it.request += &suffix.unwrap_or_default();
            }),
        device("reads-are-cached-by-address", "SPACES-04").seen_in("spaces/shared-by-block").on(
            READ,
            |it| {
                let same = it.earlier(&find(&it.request, "^([^;]*;)").unwrap()).last().cloned();
                same.into_iter().for_each(|(_, reply)| it.answer(reply));
            },
        ),
        device("private-memory-is-the-next-lanes", "SPACES-03").on(PRIVATE, |it| it.aim_further(1)),
        device("private-memory-is-the-stopped-lanes", "SPACES-03").on(PRIVATE, aim_at_stopped_lane),
        device("private-read-is-aligned-down", "SPACES-03")
            .on(PRIVATE, |it| it.move_to(|at| at & !3)),
        device("private-words-come-in-reverse", "SPACES-03")
            .on("m[0-9a-f]+,10;address_space:3;", |it| it.map(swapped)),
        device("private-memory-is-cached", "SPACES-03").on(PRIVATE, Tap::answer_from_cache),
        device("shared-memory-is-the-stopped-blocks", "SPACES-04")
            .with_all_lanes()
            .on(SHARED, aim_at_stopped_lane),
        device("shared-memory-is-cached-by-address", "SPACES-04").on(SHARED, |it| {
            let same =
                it.earlier(&find(&it.request, "^(.*address_space:2;)").unwrap()).last().cloned();
            same.into_iter().for_each(|(_, reply)| it.answer(reply));
        }),
        device("only-one-warp-can-read-shared-memory", "SPACES-04").on(SHARED, |it| {
            let named = it.named_thread();
            if it.threads().iter().skip(32).any(|it| Some(it) == named.as_ref()) {
                it.answer("E08");
            }
        }),
        device("global-space-is-stale", "SPACES-05").on(GLOBAL, Tap::answer_from_cache),
        device("unknown-space-is-the-default", "SPACES-06").on(READ, |it| retry(it, ";.*", "")),
        device("unknown-thread-is-the-stopped-lane", "SPACES-06").on(PRIVATE, |it| {
            let named = it.named_thread();
            if named.is_some_and(|named| !it.threads().contains(&named)) {
                aim_at_stopped_lane(it);
            }
        }),
        device("address-wraps-around-its-space", "SPACES-06")
            .on(PRIVATE, |it| it.move_to(|at| at & 0xffff)),
        device("suffix-keys-must-be-in-order", "SPACES-07")
            .answer("m.*thread.*address_space", "E01"),
    ]
}

fn writes() -> Vec<Fault> {
    vec![
        device("write-has-no-effect", "SPACES-08")
            .seen_in("spaces/write-private")
            .answer(WRITE, "OK"),
        device("write-ignores-its-suffix", "SPACES-08").rewrite("(M[^;]*);.*", "$1"),
        device("write-goes-to-the-next-lane", "SPACES-08")
            .seen_in("spaces/write-private")
            .on(WRITE, |it| it.aim_further(1)),
        device("private-write-goes-to-the-whole-warp", "SPACES-08")
            .seen_in("spaces/write-private")
            .on("M.*address_space:3;", |it| {
                for thread in it.threads().iter().take(32) {
                    it.aim_at(thread);
                    it.ask(&it.request.clone());
                }
            }),
        device("failed-write-is-confirmed", "SPACES-06").edit(WRITE, "^E.*", "OK"),
    ]
}

fn aim_at_stopped_lane(it: &mut Tap) {
    let stopped = it.stopped_thread();
    it.aim_at(&stopped);
}

/// If the server refuses the request, tries a changed one.
fn retry(it: &mut Tap, pattern: &str, with: &str) {
    if it.ask(&it.request.clone()).starts_with('E') {
        it.rewrite(pattern, with);
    }
}
