//! Merging a cluster's kubeconfig into the user's own.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::provider::text::{folder_of, follow_links};
use crate::provider::{text, yaml};
use crate::{Environment, Error, JsonMap, Kubeconfig, Result};

/// Fields in which kubectl reads an unquoted `yes` or `no` as a boolean, and refuses a quoted one.
const SWITCHES: [&str; 4] =
    ["insecure-skip-tls-verify", "disable-compression", "provideClusterInfo", "colors"];

impl Kubeconfig {
    /// The file that kubectl would write to: the first in `KUBECONFIG` that exists, else the last there, else
    /// `.kube/config` in the home folder.
    ///
    /// # Errors
    /// `Invalid` if neither `KUBECONFIG` nor a home folder is set.
    pub fn default_path(env: &Environment) -> Result<PathBuf> {
        let mut listed: Vec<_> = env.get("KUBECONFIG").into_iter().flat_map(std::env::split_paths).collect();
        listed.retain(|path| !path.as_os_str().is_empty());
        let chosen = listed.iter().find(|path| path.exists()).or(listed.last()).cloned();
        chosen.or_else(|| Some(env.home()?.join(".kube").join("config"))).ok_or_else(|| {
            Error::invalid("there is no kubeconfig to merge into").with_hint("set KUBECONFIG or HOME")
        })
    }

    /// Merges this into the file at `path`, makes its context the current one, and gives that context's name.
    ///
    /// Entries of the same name and server are replaced. Some clouds name every cluster `kubernetes`, so where a
    /// name is another server's, the new entries get a suffix. All else is kept, except comments and key order.
    ///
    /// A symbolic link is followed. The file is replaced atomically, under a lock, and is left at mode 0600.
    ///
    /// # Errors
    /// `Invalid` if either document is no kubeconfig, or if the file cannot be written. The file is then untouched.
    pub fn merge_into(&self, path: impl AsRef<Path>) -> Result<String> {
        let new = Config::parse(self.expose(), "the cloud's kubeconfig")?;
        let name = path.as_ref().display().to_string();
        let cannot_write = |error: io::Error| Error::invalid(format!("cannot write {name}: {error}"));
        let file = follow_links(path.as_ref()).map_err(cannot_write)?;
        if fs::metadata(&file).is_ok_and(|found| !found.is_file()) {
            return Err(
                Error::invalid(format!("{name} is not a regular file")).with_hint("set KUBECONFIG to one")
            );
        }
        let _lock = lock_beside(&file).map_err(cannot_write)?;
        let mut config =
            Config::parse(&text::read_if_present(&file)?.unwrap_or_default(), &name).map_err(|error| {
                error.with_hint("it was left untouched: repair it, or set KUBECONFIG to another file")
            })?;
        let context = config.absorb(new)?;
        text::write(&file, &yaml::to_string(&config)?)?;
        Ok(context)
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Config {
    #[serde(flatten)]
    rest: JsonMap,
    #[serde(deserialize_with = "crate::provider::reply::null_as_default")]
    clusters: Vec<JsonMap>,
    #[serde(deserialize_with = "crate::provider::reply::null_as_default")]
    contexts: Vec<JsonMap>,
    #[serde(deserialize_with = "crate::provider::reply::null_as_default")]
    users: Vec<JsonMap>,
}

fn name(entry: &JsonMap) -> Option<&str> {
    entry.get("name")?.as_str()
}

fn field<'e>(entry: &'e JsonMap, section: &str, key: &str) -> Option<&'e str> {
    entry.get(section)?.get(key)?.as_str()
}

fn find<'e>(entries: &'e [JsonMap], wanted: Option<&str>) -> Option<&'e JsonMap> {
    entries.iter().find(|entry| name(entry) == wanted)
}

impl Config {
    fn parse(text: &str, source: &str) -> Result<Self> {
        let refuse = |why: &str| Error::invalid(format!("{source} is not a kubeconfig: {why}"));
        let mut document: Value = yaml::from_str(text).map_err(|error| refuse(error.message()))?;
        settle_switches(&mut document);
        if document.get("kind").is_some_and(|kind| kind != "Config") {
            return Err(refuse("its `kind` is not `Config`"));
        }
        let config = Option::<Self>::deserialize(document);
        config
            .map(Option::unwrap_or_default)
            .map_err(|_| refuse("expected lists of clusters, contexts and users"))
    }

    fn server_of(&self, context: &JsonMap) -> Option<&str> {
        field(find(&self.clusters, field(context, "context", "cluster"))?, "cluster", "server")
    }

    /// Whether taking in `new` under its present names would change what this says of another server.
    fn clashes_with(&self, new: &Self) -> bool {
        let is_ours = |server: Option<&str>| {
            new.clusters.iter().any(|cluster| field(cluster, "cluster", "server") == server)
        };
        let is_other_cluster = |cluster: &&JsonMap| !is_ours(field(cluster, "cluster", "server"));
        let knows_us = self.clusters.iter().any(|cluster| is_ours(field(cluster, "cluster", "server")));
        let mut other_contexts = self.contexts.iter().filter(|context| !is_ours(self.server_of(context)));
        self.clusters
            .iter()
            .filter(is_other_cluster)
            .any(|cluster| find(&new.clusters, name(cluster)).is_some())
            || other_contexts.any(|context| {
                find(&new.contexts, name(context)).is_some()
                    || find(&new.users, field(context, "context", "user")).is_some()
            })
            || (!knows_us && self.users.iter().any(|user| find(&new.users, name(user)).is_some()))
    }

    fn add_suffix(&mut self, suffix: &str) {
        let extend = |name: Option<&mut Value>| {
            if let Some(Value::String(name)) = name {
                name.push_str(suffix);
            }
        };
        for entry in self.clusters.iter_mut().chain(&mut self.contexts).chain(&mut self.users) {
            extend(entry.get_mut("name"));
        }
        for context in self.contexts.iter_mut().filter_map(|entry| entry.get_mut("context")) {
            extend(context.get_mut("cluster"));
            extend(context.get_mut("user"));
        }
        extend(self.rest.get_mut("current-context"));
    }

    /// Takes in the entries of `new`, and gives the name of its context.
    fn absorb(&mut self, mut new: Self) -> Result<String> {
        let unusable = || Error::invalid("the cloud's kubeconfig has no server or no context");
        let first = new.clusters.first().ok_or_else(unusable)?;
        let server = field(first, "cluster", "server").ok_or_else(unusable)?;
        let suffix = format!("-{}", hex::encode(&Sha256::digest(server)[..4]));
        let had_suffix =
            find(&self.clusters, Some(&format!("{}{suffix}", name(first).unwrap_or_default()))).is_some();
        if had_suffix || self.clashes_with(&new) {
            new.add_suffix(&suffix);
        }
        let current = find(&new.contexts, new.rest.get("current-context").and_then(Value::as_str));
        let context = current.or(new.contexts.first()).and_then(name).ok_or_else(unusable)?.to_owned();

        // The namespace is the user's choice, which renewing credentials should not undo.
        for entry in &mut new.contexts {
            let chosen = find(&self.contexts, name(entry)).and_then(|old| field(old, "context", "namespace"));
            if let (Some(namespace), Some(Value::Object(settings))) = (chosen, entry.get_mut("context")) {
                settings.insert("namespace".into(), namespace.into());
            }
        }
        upsert(&mut self.clusters, new.clusters);
        upsert(&mut self.contexts, new.contexts);
        upsert(&mut self.users, new.users);
        self.rest.entry("apiVersion").or_insert("v1".into());
        self.rest.entry("kind").or_insert("Config".into());
        self.rest.insert("current-context".into(), context.as_str().into());
        Ok(context)
    }
}

fn upsert(entries: &mut Vec<JsonMap>, new: Vec<JsonMap>) {
    for entry in new {
        match entries.iter_mut().find(|old| name(old) == name(&entry)) {
            Some(old) => *old = entry,
            None => entries.push(entry),
        }
    }
}

fn settle_switches(value: &mut Value) {
    value.as_array_mut().into_iter().flatten().for_each(settle_switches);
    for (key, inner) in value.as_object_mut().into_iter().flatten() {
        let word = inner.as_str().filter(|_| SWITCHES.contains(&key.as_str())).map(str::to_ascii_lowercase);
        match word.as_deref() {
            Some("y" | "yes" | "on") => *inner = true.into(),
            Some("n" | "no" | "off") => *inner = false.into(),
            _ => settle_switches(inner),
        }
    }
}

/// A lock on the file itself would be lost at the rename. The name is not `.lock`, which kubectl takes for its own.
fn lock_beside(file: &Path) -> io::Result<File> {
    let mut folder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(folder_of(file))?;
    let name = format!(".{}.anykube-lock", file.file_name().unwrap_or_default().display());
    let lock = File::options().create(true).append(true).read(true).open(file.with_file_name(name))?;
    lock.lock()?;
    Ok(lock)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// As kubeadm writes it, with the same names for every cluster.
    fn kubeadm(host: &str, token: &str) -> Kubeconfig {
        let document = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "admin@kubernetes",
            "clusters": [{"name": "kubernetes", "cluster": {"server": format!("https://{host}.example")}}],
            "contexts": [{"name": "admin@kubernetes", "context": {"cluster": "kubernetes", "user": "admin"}}],
            "users": [{"name": "admin", "user": {"token": token}}],
        });
        Kubeconfig::new(document.to_string(), None)
    }

    fn read(path: &Path) -> Value {
        yaml::from_str(&text::read(path).unwrap()).unwrap()
    }

    /// The server and token that a context leads to.
    fn resolve(path: &Path, context: &str) -> [String; 2] {
        let config = Config::deserialize(read(path)).unwrap();
        let context = find(&config.contexts, Some(context)).unwrap();
        let user = find(&config.users, field(context, "context", "user")).unwrap();
        [config.server_of(context), field(user, "user", "token")].map(|text| text.unwrap().into())
    }

    #[test]
    fn other_entries_and_unknown_fields_stay_and_a_second_run_replaces() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config");
        let old = "x-note: {a: '010'}\ncontexts: null\nusers: [{name: '1234', user: {token: 'no'}, x: 1}]\n\
                   clusters: [{name: old, cluster: {server: s, insecure-skip-tls-verify: yes}}]";
        fs::write(&path, old).unwrap();
        kubeadm("a", "first").merge_into(&path).unwrap();
        let mut edited = read(&path);
        edited["contexts"][0]["context"]["namespace"] = "mine".into();
        fs::write(&path, edited.to_string()).unwrap();

        assert_eq!(kubeadm("a", "second").merge_into(&path).unwrap(), "admin@kubernetes");
        let expected = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "admin@kubernetes", "x-note": {"a": "010"},
            "clusters": [
                {"name": "old", "cluster": {"server": "s", "insecure-skip-tls-verify": true}},
                {"name": "kubernetes", "cluster": {"server": "https://a.example"}},
            ],
            "contexts": [
                {"name": "admin@kubernetes", "context": {"cluster": "kubernetes", "user": "admin", "namespace": "mine"}},
            ],
            "users": [{"name": "1234", "user": {"token": "no"}, "x": 1}, {"name": "admin", "user": {"token": "second"}}],
        });
        assert_eq!(read(&path), expected);
    }

    #[test]
    fn clusters_with_the_same_names_all_survive_merges_at_once() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join(".kube/config");
        std::thread::scope(|threads| {
            for host in ["a", "b", "c", "d", "e", "f"] {
                threads.spawn(move || {
                    let context = kubeadm(host, "first").merge_into(path).unwrap();
                    assert_eq!(kubeadm(host, host).merge_into(path).unwrap(), context);
                    assert_eq!(resolve(path, &context), [format!("https://{host}.example"), host.into()]);
                });
            }
        });
        for list in ["clusters", "contexts", "users"] {
            assert_eq!(read(path)[list].as_array().unwrap().len(), 6);
        }
    }

    #[test]
    fn a_file_that_is_no_kubeconfig_is_untouched_and_unquoted() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config");
        for text in ["token: [hunter2", "hunter2", "users: hunter2", "kind: Secret", "a: 1\n---\nb: hunter2"]
        {
            fs::write(&path, text).unwrap();
            let error = kubeadm("a", "t").merge_into(&path).unwrap_err().to_string();
            assert!(error.contains("left untouched") && !error.contains("hunter2"), "{error}");
            assert_eq!(fs::read_to_string(&path).unwrap(), text);
        }
        assert!(
            kubeadm("a", "t").merge_into(folder.path()).unwrap_err().message().contains("not a regular file")
        );
    }

    #[cfg(unix)]
    #[test]
    fn a_link_is_followed_and_the_file_is_private() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [link, real, cycle] = ["link", "real", "cycle"].map(|name| folder.path().join(name));
        symlink("real", &link).unwrap();
        kubeadm("a", "first").merge_into(&link).unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o644)).unwrap();
        let context = kubeadm("a", "second").merge_into(&link).unwrap();
        assert!(link.is_symlink());
        assert_eq!(resolve(&real, &context)[1], "second");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);

        symlink("cycle", &cycle).unwrap();
        assert!(kubeadm("a", "t").merge_into(&cycle).unwrap_err().message().contains("loop"));
    }

    #[test]
    fn the_path_is_the_one_that_kubectl_writes_to() {
        let folder = tempfile::tempdir().unwrap();
        let [a, b, c] = ["a", "b", "c"].map(|name| folder.path().join(name));
        let list = std::env::join_paths([&a, &b, &c, &PathBuf::new()]).unwrap().into_string().unwrap();
        let path = |list: &str| {
            Kubeconfig::default_path(&[("KUBECONFIG", list), ("HOME", "home")].into_iter().collect())
        };
        assert_eq!(path(&list).unwrap(), c);
        fs::write(&b, "").unwrap();
        assert_eq!(path(&list).unwrap(), b);
        assert_eq!(path("").unwrap(), Path::new("home/.kube/config"));
        assert!(Kubeconfig::default_path(&Environment::default()).is_err());
    }
}
