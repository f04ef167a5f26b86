//! Proves that `lanewise certify` catches real bugs, and only those.
//!
//! Each test runs the real harness against the real reference server, with a proxy between them
//! that spoils one thing. The proxy is this same executable, run as `proxy NAME SOCKET [PROGRAM]`.

mod calibration;
mod catalogue;
mod causes;
mod certify;
mod fault;
mod habits;
mod hostile;
mod legal;
mod logs;
mod more;
mod proxy;
mod tap;
mod target;
mod text;
mod vendor;

use std::process::ExitCode;
use std::sync::LazyLock;
use std::{env, thread};

use lanewise_conformance::contract::{self, Level};
use libtest_mimic::{Arguments, Trial};

use crate::fault::Fault;

const LANEWISE: &str = env!("CARGO_BIN_EXE_lanewise");

static FAULTS: LazyLock<Vec<Fault>> = LazyLock::new(|| catalogue::faults().collect());
static HOSTILE: LazyLock<Vec<hostile::Server>> = LazyLock::new(hostile::servers);
static FORK: LazyLock<Fault> = LazyLock::new(legal::in_the_forks_dialect);
static VENDOR: LazyLock<Fault> = LazyLock::new(vendor::server);

fn main() -> ExitCode {
    match &env::args().collect::<Vec<_>>()[1..] {
        [command, name, socket, program @ ..] if command == "proxy" => {
            let ended = proxy::serve(fault_named(name), socket, program.first());
            eprintln!("{}", ended.expect_err("it serves for ever"));
            return ExitCode::FAILURE;
        }
        [command, folder, judges @ ..] if command == "calibrate" => {
            return calibration::calibrate(folder.as_ref(), judges);
        }
        [command, only @ ..] if command == "lint-logs" => return logs::compare_all(only),
        _ => {}
    }

    let mut tests = vec![test("each_clause_has_a_fault", each_clause_has_a_fault)];
    tests.extend(legal::SERVERS.iter().map(|it| test(&it.fault.name, || it.is_certified())));
    tests.extend(causes::FAULTS.map(|(fault, clause, cases)| {
        test(&format!("causes::{clause}"), || causes::has_few_causes(fault, clause, cases))
    }));
    tests.extend(calibration::Client::ALL.map(|client| {
        let name = format!("each_request_has_a_case::{client}");
        test(&name, move || calibration::each_request_has_a_case(client))
    }));
    tests.push(test(&VENDOR.name, || vendor::is_certified(&VENDOR)));
    tests.extend(habits::HABITS.iter().map(|it| test(&it.server.name, || it.is_accepted())));
    tests.extend(HOSTILE.iter().map(|it| test(&it.fault.name, || it.costs_one_case())));
    tests.extend(FAULTS.iter().map(|it| test(&it.name, || is_caught(it))));
    tests.extend(logs::SAMPLE.map(|(name, client)| {
        test(&format!("logs::{name}"), move || logs::shows_the_clause(fault_named(name), client))
    }));
    tests.push(test("legal::each_case_is_exercised", legal::each_case_is_exercised));

    let mut arguments = Arguments::from_args();
    // Tests of silence only wait, so the cores have room for more.
    let cores = thread::available_parallelism().map_or(1, usize::from);
    arguments.test_threads.get_or_insert(2 * cores);
    libtest_mimic::run(&arguments, tests).exit_code()
}

fn fault_named(name: &str) -> &'static Fault {
    if let Some(mutant) = calibration::Mutant::parse(name) {
        return Box::leak(Box::new(mutant.fault("")));
    }
    let legal = legal::SERVERS.iter().map(|it| &it.fault).chain([&*VENDOR, &*FORK]);
    let legal = legal.chain(habits::HABITS.iter().map(|it| &it.server));
    let mut all = FAULTS.iter().chain(legal).chain(HOSTILE.iter().map(|it| &it.fault));
    all.find(|it| it.name == name).expect("a fault of that name")
}

fn test(name: &str, body: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        body();
        Ok(())
    })
}

/// The goldens that a vendor records are theirs, so no fault of ours can break them.
fn each_clause_has_a_fault() {
    let clauses = contract::clauses().map(|it| it.id.as_str()).filter(|id| *id != "GOLDEN-02");
    let untried: Vec<_> = clauses.filter(|id| FAULTS.iter().all(|it| it.clause != *id)).collect();
    assert!(untried.is_empty(), "add a fault that breaks each of {untried:?}");
}

fn is_caught(fault: &Fault) {
    let is_must = contract::clause(fault.clause).unwrap().level == Level::Must;
    certify::until_sure(fault.is_silent, |timeout| {
        let options = ["--only", fault.cases.unwrap_or(fault.clause), "--fail-fast", "--jobs=1"];
        let outcome = certify::Setup::new(fault).certify(&[&options[..], timeout].concat());
        let named = outcome.findings_under_fault().any(|it| it.clause == fault.clause);
        let is_judged = outcome.code == Some(i32::from(is_must || fault.is_failing));
        if named && is_judged {
            Ok(())
        } else {
            Err(format!("{} is not named\n{outcome}", fault.clause))
        }
    });
}
