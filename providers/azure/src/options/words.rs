//! The choices within a cluster's settings. A manifest spells them as the API does.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! choices {
    ($(
        $(#[$outer:meta])*
        $name:ident { $($(#[$inner:meta])* $choice:ident = $word:literal,)* }
    )*) => {$(
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$inner])* #[serde(rename = $word)] $choice,)*
        }

        impl $name {
            pub(crate) const WORDS: &'static [&'static str] = &[$($word,)*];
        }
    )*};
}

choices! {
    /// A control plane's pricing tier.
    Tier {
        /// No uptime guarantee.
        Free = "Free",
        /// An uptime guarantee, and room for more nodes.
        Standard = "Standard",
        /// The same, with long-term support on offer.
        Premium = "Premium",
    }

    /// How long a cluster's versions are supported.
    SupportPlan {
        /// As long as the Kubernetes project supports them.
        KubernetesOfficial = "KubernetesOfficial",
        /// A year longer.
        LongTermSupport = "AKSLongTermSupport",
    }

    /// What connects pods.
    NetworkPlugin {
        /// Azure CNI.
        Azure = "azure",
        /// kubenet.
        Kubenet = "kubenet",
        /// A plugin that you install.
        None = "none",
    }

    /// Where Azure CNI takes pods' addresses from.
    NetworkPluginMode {
        /// A private range outside the virtual network.
        Overlay = "overlay",
    }

    /// What enforces network policies.
    NetworkPolicy {
        /// Nothing.
        None = "none",
        /// Azure Network Policy Manager.
        Azure = "azure",
        /// Calico.
        Calico = "calico",
        /// Cilium, which needs its data plane.
        Cilium = "cilium",
    }

    /// A cluster's data plane.
    NetworkDataplane {
        /// Azure's own.
        Azure = "azure",
        /// Cilium.
        Cilium = "cilium",
    }

    /// How traffic leaves a cluster.
    OutboundType {
        /// Through its load balancer.
        LoadBalancer = "loadBalancer",
        /// By the routes of its subnet.
        UserDefinedRouting = "userDefinedRouting",
        /// Through a NAT gateway that AKS makes.
        ManagedNatGateway = "managedNATGateway",
        /// Through the NAT gateway of its subnet.
        UserAssignedNatGateway = "userAssignedNATGateway",
        /// AKS sets up no way out.
        None = "none",
    }

    /// The Kubernetes upgrades that AKS makes by itself.
    UpgradeChannel {
        /// None.
        None = "none",
        /// To the newest patch of the running minor version.
        Patch = "patch",
        /// To the minor version before the newest.
        Stable = "stable",
        /// To the newest minor version.
        Rapid = "rapid",
        /// Only to new node images.
        NodeImage = "node-image",
    }

    /// How AKS keeps the nodes' operating system up to date.
    NodeOsUpgradeChannel {
        /// It does not.
        None = "None",
        /// The operating system patches itself.
        Unmanaged = "Unmanaged",
        /// AKS applies security patches.
        SecurityPatch = "SecurityPatch",
        /// AKS re-images the nodes.
        NodeImage = "NodeImage",
    }

    /// How the autoscaler chooses the pool to grow.
    Expander {
        /// The one that leaves the least capacity idle.
        LeastWaste = "least-waste",
        /// The one that takes the most pods.
        MostPods = "most-pods",
        /// By the priorities in its config map.
        Priority = "priority",
        /// Any.
        Random = "random",
    }

    /// A day of the week.
    Weekday {
        /// Monday.
        Monday = "Monday",
        /// Tuesday.
        Tuesday = "Tuesday",
        /// Wednesday.
        Wednesday = "Wednesday",
        /// Thursday.
        Thursday = "Thursday",
        /// Friday.
        Friday = "Friday",
        /// Saturday.
        Saturday = "Saturday",
        /// Sunday.
        Sunday = "Sunday",
    }

    /// One of a month's Mondays, or of its other days.
    WeekIndex {
        /// The first.
        First = "First",
        /// The second.
        Second = "Second",
        /// The third.
        Third = "Third",
        /// The fourth.
        Fourth = "Fourth",
        /// The last.
        Last = "Last",
    }
}
