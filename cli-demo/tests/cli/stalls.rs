//! `--timeout`, where replies stop in mid-body.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

use crate::world::{CLOUDS, Run, World};

/// Less than the limit for one request, so that only `--timeout` can have ended a run by then.
const STUCK_AFTER: Duration = Duration::from_secs(45);

/// A proxy for the simulator that never finishes its answer to a request that begins with
/// `stalled`.
fn proxy(world: &World, stalled: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let cloud = world.sim.url().replace("http://", "");
    thread::spawn(move || {
        for client in listener.incoming() {
            let server = TcpStream::connect(&cloud);
            thread::spawn(move || relay(client?, server?, stalled));
        }
    });
    url
}

fn relay(mut client: TcpStream, mut server: TcpStream, stalled: &str) -> std::io::Result<()> {
    let mut from = server.try_clone()?;
    let mut to = client.try_clone()?;
    thread::spawn(move || std::io::copy(&mut from, &mut to));
    let mut buffer = [0; 65536];
    loop {
        let length = client.read(&mut buffer)?;
        if length == 0 {
            return Ok(());
        }
        if buffer.starts_with(stalled.as_bytes()) {
            client.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 100\r\n\r\n{")?;
            return std::io::copy(&mut client, &mut std::io::sink()).map(drop);
        }
        server.write_all(&buffer[..length])?;
    }
}

fn start_through(world: &World, proxy: &str, line: &str) -> Child {
    let mut command = world.command(line);
    for (name, value) in world.sim.env() {
        command.env(name, value.replace(&world.sim.url(), proxy));
    }
    command.spawn().unwrap()
}

fn finish(mut child: Child) -> Run {
    let began = Instant::now();
    while child.try_wait().unwrap().is_none() {
        if began.elapsed() > STUCK_AFTER {
            child.kill().unwrap();
        }
        thread::sleep(Duration::from_millis(20));
    }
    child.wait_with_output().unwrap().into()
}

/// Runs `destroy` and these commands on each cloud, all at once, as each waits out its timeout.
fn assert_reads_time_out(worlds: &[World], lines: &[&str]) {
    let mut reads = Vec::new();
    let mut destroys = Vec::new();
    for world in worlds {
        let proxy = proxy(world, "");
        let start = |line: &str| start_through(world, &proxy, &format!("{line} -P --timeout 2s"));
        destroys.push(start("destroy @ --owner platform --yes"));
        for line in lines {
            reads.push(start(line));
        }
    }
    for run in reads.into_iter().map(finish) {
        run.ends(1).warns("after 2s").warns("nothing was changed");
    }
    for run in destroys.into_iter().map(finish) {
        run.ends(1).warns("within 2s");
    }
}

#[test]
fn a_stalled_read_ends_at_the_timeout_in_every_command() {
    let lines = [
        "describe @",
        "export --all --owner platform",
        "kubeconfig @",
        "scale @ web 3 --yes",
        "node remove @ n --yes",
        "pool delete @ web --yes",
        "stop @ --yes",
    ];
    assert_reads_time_out(&[World::new("digitalocean")], &lines);
}

/// A cloud's first request stalls, be it a login or a listing, whatever the command.
#[test]
fn a_stalled_read_ends_at_the_timeout_on_every_cloud() {
    assert_reads_time_out(&CLOUDS.map(World::new), &["get clusters"]);
}

#[test]
fn a_stalled_write_ends_at_the_timeout_and_may_have_taken_effect() {
    let world = World::applied("digitalocean");
    let child = start_through(
        &world,
        &proxy(&world, "PUT "),
        "scale @ web 3 -P --yes --timeout 3s",
    );
    finish(child)
        .ends(1)
        .warns("after 3s")
        .warns("may have taken effect");
}
