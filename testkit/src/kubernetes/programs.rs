//! Finding, starting and ending `etcd` and `kube-apiserver`.

use std::env::{self, consts::EXE_SUFFIX};
use std::fs::{self, File};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, Stdio};

const ETCD: &str = "etcd";
const API_SERVER: &str = "kube-apiserver";
const LOG_LINES_SHOWN: usize = 15;

const API_SERVER_FLAGS: &[&str] = &[
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    // The reconciler refuses a loopback address.
    "--endpoint-reconciler-type=none",
    "--service-cluster-ip-range=192.0.2.0/24",
    "--cert-dir=.",
    "--tls-cert-file=server.crt",
    "--tls-private-key-file=server.key",
    "--client-ca-file=ca.crt",
    "--token-auth-file=tokens.csv",
    "--authentication-token-webhook-config-file=review.json",
    "--authentication-token-webhook-version=v1",
    "--authentication-token-webhook-cache-ttl=0s",
    "--anonymous-auth=false",
    "--authorization-mode=RBAC",
    "--service-account-issuer=https://kubernetes.invalid",
    "--service-account-key-file=accounts.pub",
    "--service-account-signing-key-file=accounts.key",
    // Each needs a controller: to make default accounts, or to lift the taint from a new node.
    "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
    "--audit-policy-file=audit.json",
    "--audit-log-path=audit.log",
    // In megabytes. The log is read by offset, so it must not be rotated.
    "--audit-log-maxsize=10000",
];

/// Whether `etcd` and `kube-apiserver` are both on `PATH`.
pub fn is_installed() -> bool {
    find(ETCD).is_ok() && find(API_SERVER).is_ok()
}

fn find(name: &str) -> io::Result<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    for folder in env::split_paths(&folders) {
        let program = folder.join(format!("{name}{EXE_SUFFIX}"));
        if program.is_file() {
            return path::absolute(program);
        }
    }
    let message = format!("{name} is not on PATH; conda-forge has `etcd` and `kubernetes-server`");
    Err(io::Error::new(io::ErrorKind::NotFound, message))
}

/// The two running programs. Dropping this ends them.
pub(super) struct Programs {
    pub(super) url: String,
    api_server: Process,
    etcd: Process,
}

impl Programs {
    /// Starts both in `folder`, which holds the files that the flags name.
    pub(super) fn start(folder: &Path) -> io::Result<Self> {
        let [clients, peers, api] = free_ports()?;
        let clients = format!("http://127.0.0.1:{clients}");
        let peers = format!("http://127.0.0.1:{peers}");
        let etcd_flags = [
            // An earlier try's data would name its ports.
            format!("--data-dir=etcd-{api}"),
            format!("--listen-client-urls={clients}"),
            format!("--advertise-client-urls={clients}"),
            format!("--listen-peer-urls={peers}"),
            format!("--initial-advertise-peer-urls={peers}"),
            format!("--initial-cluster=default={peers}"),
        ];
        let mut api_flags = vec![
            format!("--etcd-servers={clients}"),
            format!("--secure-port={api}"),
        ];
        api_flags.extend(API_SERVER_FLAGS.iter().copied().map(String::from));
        Ok(Self {
            url: format!("https://127.0.0.1:{api}"),
            etcd: Process::start(ETCD, &etcd_flags, folder)?,
            api_server: Process::start(API_SERVER, &api_flags, folder)?,
        })
    }

    /// Fails if either has ended: as `AddrInUse` if another program took its port first.
    pub(super) fn check_running(&mut self) -> io::Result<()> {
        self.etcd.check_running()?;
        self.api_server.check_running()
    }

    pub(super) fn log_tails(&self) -> String {
        format!("{}\n{}", self.etcd.log_tail(), self.api_server.log_tail())
    }
}

fn free_ports() -> io::Result<[u16; 3]> {
    let mut ports = [0; 3];
    // Held until all are chosen, so that they differ.
    let mut listeners = Vec::new();
    for port in &mut ports {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        *port = listener.local_addr()?.port();
        listeners.push(listener);
    }
    drop(listeners);
    Ok(ports)
}

struct Process {
    name: &'static str,
    child: Child,
    log: PathBuf,
}

impl Process {
    fn start(name: &'static str, flags: &[String], folder: &Path) -> io::Result<Self> {
        let log = folder.join(format!("{name}.log"));
        let output = File::create(&log)?;
        let child = Command::new(find(name)?)
            .args(flags)
            .current_dir(folder)
            // etcd takes settings from variables, and both would use a proxy.
            .env_clear()
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()
            .map_err(|error| io::Error::new(error.kind(), format!("cannot run {name}: {error}")))?;
        Ok(Self { name, child, log })
    }

    fn check_running(&mut self) -> io::Result<()> {
        let Some(status) = self.child.try_wait()? else {
            return Ok(());
        };
        let tail = self.log_tail();
        let kind = if tail.contains("address already in use") {
            io::ErrorKind::AddrInUse
        } else {
            io::ErrorKind::Other
        };
        let message = format!("{} ended with {status}\n{tail}", self.name);
        Err(io::Error::new(kind, message))
    }

    fn log_tail(&self) -> String {
        let bytes = fs::read(&self.log).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<&str> = text.lines().collect();
        let tail = &lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..];
        format!("the log of {} ends:\n{}", self.name, tail.join("\n"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_ends_is_reported_with_the_end_of_its_log() {
        let folder = tempfile::tempdir().unwrap();
        for (last_words, kind) in [
            ("unknown flag", io::ErrorKind::Other),
            ("bind: address already in use", io::ErrorKind::AddrInUse),
        ] {
            let flags = ["-c".into(), format!("echo '{last_words}' >&2; exit 3")];
            let mut process = Process::start("sh", &flags, folder.path()).unwrap();
            process.child.wait().unwrap();
            let error = process.check_running().unwrap_err();
            assert_eq!(error.kind(), kind);
            assert!(error.to_string().ends_with(last_words), "{error}");
        }
    }

    #[test]
    fn a_missing_program_is_named() {
        let error = find("anykube-no-such-program").unwrap_err();
        assert!(error.to_string().starts_with("anykube-no-such-program is"));
    }
}
