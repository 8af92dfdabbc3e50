//! Drains and node checks on a real API server, behind simulated clouds.
//!
//! The cases show as ignored unless `etcd` and `kube-apiserver` are on `PATH`.

/// The trials for these cases, on the simulated DigitalOcean.
macro_rules! cases {
    ($($case:ident),+ $(,)?) => {
        vec![$($crate::stage::trial(
            concat!(module_path!(), "::", stringify!($case)),
            $crate::clouds::digitalocean,
            $case,
        )),+]
    };
}

mod checking;
mod clouds;
mod evicting;
mod recovering;
mod refusing;
mod returning;
mod rights;
mod run;
mod scene;
mod stage;
mod testkit;

use std::process::ExitCode;

use libtest_mimic::Arguments;

/// Each running case has a server of its own, and one takes seconds of CPU time to start.
const MOST_SERVERS: usize = 2;

fn main() -> ExitCode {
    let groups = [
        checking::trials(),
        clouds::trials(),
        evicting::trials(),
        recovering::trials(),
        refusing::trials(),
        returning::trials(),
        rights::trials(),
        testkit::trials(),
    ];
    let mut arguments = Arguments::from_args();
    let threads = arguments.test_threads.unwrap_or(MOST_SERVERS);
    arguments.test_threads = Some(threads.min(MOST_SERVERS));
    let conclusion = libtest_mimic::run(&arguments, groups.into_iter().flatten().collect());
    stage::end_servers();
    conclusion.exit_code()
}
