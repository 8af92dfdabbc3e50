//! `kubeconfig --merge`, on a cloud that gives every cluster's entries the same names.

use std::fs;

use anykube::provider::yaml;
use anykube_testkit::sim::CallKind;
use serde_json::{Value, json};

use crate::world::{Run, World, wait_until};

const ONE: &str = "c00-cloudstack";
const TWO: &str = "c01-cloudstack";

fn two_clusters() -> World {
    let world = World::new("cloudstack");
    world.multiply(2);
    world.ok("apply -f m.yaml --yes");
    world
}

/// Gives the context's name.
fn merge(world: &World, cluster: &str, files: &[&str]) -> String {
    let mut command = world.command(&format!("kubeconfig {cluster} -P --merge -o json"));
    command.env("KUBECONFIG", std::env::join_paths(files).unwrap());
    Run::of(&mut command).ends(0).json()["context"]
        .as_str()
        .unwrap()
        .into()
}

fn read(world: &World, file: &str) -> Value {
    yaml::from_str(&world.read(file)).unwrap()
}

/// The cluster and the user that a context leads to. Of entries with one name, the first file's
/// counts.
fn resolve(world: &World, files: &[&str], context: &str) -> (Value, Value) {
    let find = |kind: &str, name: &Value| {
        let lists = files
            .iter()
            .filter_map(|file| read(world, file)[format!("{kind}s")].as_array().cloned());
        lists
            .flatten()
            .find(|entry| entry["name"] == *name)
            .unwrap()[kind]
            .clone()
    };
    let context = find("context", &context.into());
    (
        find("cluster", &context["cluster"]),
        find("user", &context["user"]),
    )
}

#[test]
fn a_context_in_another_file_of_the_list_leads_where_it_did() {
    let world = two_clusters();
    let one = merge(&world, ONE, &["b"]);
    let before = resolve(&world, &["b"], &one);
    world.write("a", "");
    let two = merge(&world, TWO, &["a", "b"]);
    assert_eq!(resolve(&world, &["a", "b"], &one), before);
    assert_ne!(
        resolve(&world, &["a", "b"], &two).0["server"],
        before.0["server"]
    );
}

#[test]
fn what_the_user_added_outlasts_new_credentials() {
    let world = two_clusters();
    for files in [&["b"][..], &["a", "b"]] {
        world.write("a", "");
        world.write("b", "");
        let context = merge(&world, ONE, &["b"]);
        let (mut cluster, mut user) = resolve(&world, &["b"], &context);
        cluster["tls-server-name"] = "api.example".into();
        user["as"] = "viewer".into();
        let mut edited = read(&world, "b");
        edited["clusters"][0]["cluster"] = cluster.clone();
        edited["users"][0]["user"] = json!({"as": "viewer", "tokenFile": "stale"});
        world.write("b", &edited.to_string());

        assert_eq!(merge(&world, ONE, files), context);
        assert_eq!(resolve(&world, files, &context), (cluster, user));
    }
}

#[test]
fn an_edit_made_under_kubectls_lock_is_kept() {
    let world = two_clusters();
    world.write("a.lock", "");
    world.sim.take_log();
    let mut child = world
        .command(&format!("kubeconfig {ONE} -P --merge"))
        .env("KUBECONFIG", "a")
        .spawn()
        .unwrap();
    wait_until(|| {
        let log = world.sim.log();
        log.iter()
            .any(|entry| entry.call.action == CallKind::ReadKubeconfig)
    });
    // Time for a merge that ignores the lock to show itself.
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert!(
        child.try_wait().unwrap().is_none(),
        "the merge did not wait for the lock"
    );

    world.write(
        "a",
        "contexts: [{name: mine, context: {cluster: c, user: u}}]",
    );
    fs::remove_file(world.path("a.lock")).unwrap();
    Run::from(child.wait_with_output().unwrap()).ends(0);
    assert_eq!(read(&world, "a")["contexts"].as_array().unwrap().len(), 2);
    assert!(!world.path("a.lock").exists());
}

/// Only root can give a file away, so for anyone else this covers a file of their own.
#[cfg(unix)]
#[test]
fn the_file_keeps_its_owner() {
    use std::os::unix::fs::{MetadataExt, chown};
    let world = two_clusters();
    world.write("a", "");
    let owner = || {
        fs::metadata(world.path("a"))
            .map(|file| (file.uid(), file.gid()))
            .unwrap()
    };
    if owner().0 == 0 {
        chown(world.path("a"), Some(1234), Some(2345)).unwrap();
    }
    let before = owner();
    merge(&world, ONE, &["a"]);
    assert_eq!(owner(), before);
}

#[test]
fn of_a_repeated_key_the_last_counts() {
    let world = two_clusters();
    world.write(
        "a",
        "kind: Config\nusers: [{name: u, user: {token: old, token: new}}]\nkind: Config\n",
    );
    merge(&world, ONE, &["a"]);
    assert_eq!(
        read(&world, "a")["users"][0],
        json!({"name": "u", "user": {"token": "new"}})
    );
}
