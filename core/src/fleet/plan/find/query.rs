//! Which of a fleet's specs a name means.

use crate::error::suggest;
use crate::fleet::member::Member;
use crate::{Error, ErrorKind, Fault, Position, Result};

const NAMESAKES_SHOWN: usize = 5;

/// Which of a fleet's clusters [`Fleet::find`](crate::Fleet::find) is to look for. All that is set
/// must agree with the spec, so it chooses among namesakes and never overrides anything.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClusterQuery {
    /// The spec's name or pinned id or, failing those, its former name.
    pub name: String,
    /// The cloud's name, in any case.
    pub provider: Option<String>,
    /// The profile.
    pub profile: Option<String>,
    /// The location, as the spec writes it.
    pub location: Option<String>,
    /// The project, as the spec writes it.
    pub project: Option<String>,
}

impl From<&str> for ClusterQuery {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl ClusterQuery {
    /// The cluster of this name, wherever it is.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            provider: None,
            profile: None,
            location: None,
            project: None,
        }
    }

    pub(super) fn choose<'m>(&self, members: &'m [Member]) -> Result<&'m Member> {
        let name = &self.name;
        let named = self.named(members);
        if named.is_empty() {
            let names: Vec<&str> = members.iter().map(|it| it.spec.name.as_str()).collect();
            let error = Error::not_found(format!("the manifests have no cluster `{name}`"));
            return Err(error.with_hint(suggest(name, &names).unwrap_or_default()));
        }
        let mut fitting = named.clone();
        fitting.retain(|member| self.contradiction(member).is_none());
        match fitting[..] {
            [only] => Ok(only),
            [] => {
                let asked = self.contradiction(named[0]).unwrap_or_default();
                let places = places(&named);
                let message = format!("{asked} contradicts the manifests: `{name}` is {places}");
                Err(Error::invalid(message).with_hint("leave it out, or correct it"))
            }
            _ => {
                let count = fitting.len();
                let places = places(&fitting);
                let message = format!("{count} manifests name a cluster `{name}`: {places}");
                let hint = "choose one with `--provider`, `--location`, `--project` or \
                            `--profile`, or give only its file";
                Err(Error::new(ErrorKind::Ambiguous, message).with_hint(hint))
            }
        }
    }

    fn named<'m>(&self, members: &'m [Member]) -> Vec<&'m Member> {
        let mut named = Vec::new();
        let mut renamed = Vec::new();
        for member in members {
            let spec = &member.spec;
            let is_pinned = spec.id.as_ref().is_some_and(|id| id.as_str() == self.name);
            if spec.name == self.name || is_pinned {
                named.push(member);
            } else if spec.former_name.as_ref() == Some(&self.name) {
                renamed.push(member);
            }
        }
        if named.is_empty() { renamed } else { named }
    }

    /// The first thing that is asked for and that the member does not have.
    fn contradiction(&self, member: &Member) -> Option<String> {
        let provider = self.provider.as_deref().map(str::to_ascii_lowercase);
        let mut project = self.project.clone();
        let mut stated_project = member.place().project;
        // One that is part of an identity is spelt as the cloud compares it.
        if member.identity.is_some() {
            for name in project.iter_mut().chain(&mut stated_project) {
                *name = name.to_lowercase();
            }
        }
        for (field, asked, stated) in [
            ("provider", &provider, Some(&member.cloud)),
            ("profile", &self.profile, member.profile.as_ref()),
            ("location", &self.location, Some(&member.spec.location)),
            ("project", &project, stated_project.as_ref()),
        ] {
            if let Some(asked) = asked
                && Some(asked) != stated
            {
                return Some(format!("the {field} `{asked}`"));
            }
        }
        None
    }
}

/// Where the member's manifest states the field at `path`, if it has a manifest.
pub(super) fn position(member: &Member, path: &str) -> Option<Position> {
    member.locate(vec![Fault::new(path, "")]).pop()?.position
}

fn places(members: &[&Member]) -> String {
    let mut places = Vec::new();
    for member in members.iter().take(NAMESAKES_SHOWN) {
        let mut place = format!("on {} in {}", member.cloud, member.place());
        if let Some(profile) = &member.profile {
            place += &format!(" with the profile `{profile}`");
        }
        if let Some(at) = position(member, "name") {
            place += &format!(" ({}:{})", at.file, at.line);
        }
        places.push(place);
    }
    if members.len() > NAMESAKES_SHOWN {
        places.push(format!("{} more", members.len() - NAMESAKES_SHOWN));
    }
    places.join(", and ")
}
