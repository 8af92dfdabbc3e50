//! The gates that speak to a cluster's own API. A build without them refuses their flags.

use anykube::Fleet;
use anykube::kubernetes::{Access, Drain, NodeCheck};

use crate::args;

pub(crate) fn drain(args: &args::Access) -> Drain {
    Drain::new(access(args))
}

/// A plan reaches no cluster, so it needs no access.
pub(crate) fn for_plan(fleet: Fleet, args: &args::Planning) -> Fleet {
    if args.drain {
        return fleet.gate(Drain::default());
    }
    fleet
}

/// The drain goes first, so that the check finds no node that an earlier run left cordoned.
pub(crate) fn for_apply(mut fleet: Fleet, args: &args::Apply) -> Fleet {
    if args.planning.drain {
        fleet = fleet.gate(drain(&args.access));
    }
    if args.rollout.check_nodes {
        fleet = fleet.gate(NodeCheck::new(access(&args.access)));
    }
    fleet
}

fn access(args: &args::Access) -> Access {
    let mut access = Access::default()
        .private(args.private_endpoint)
        .dns(args.dns_endpoint)
        .admin(args.admin);
    for name in &args.allow_program {
        access = access.allow_program(name.as_str());
    }
    access
}
