/// Behaviour that the vendor leaves open, or that differs between subscriptions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Switches {
    /// For a quarter of the provisioning time after a write, reads show its target as it was, old
    /// entity tag included. A new cluster or pool shows at once. On by default.
    pub reads_lag: bool,
    /// Clusters and pools have an `eTag`. On by default. When off, only `If-Match: *` matches.
    pub gives_etags: bool,
    /// `If-None-Match: *` keeps a PUT from overwriting a namesake. On by default, as documented.
    pub honours_if_none_match: bool,
    /// A create that is repeated while the first still runs is refused as busy. Off by default: it
    /// gives 412.
    pub repeated_create_is_busy: bool,
    /// A PUT that omits `tags` or `identity` loses them, and one that has `addonProfiles` loses
    /// whatever that omits. On by default.
    pub drops_what_is_omitted: bool,
    /// A `count` other than the present one resizes an autoscaled pool. On by default. When off, it
    /// is refused.
    pub stale_count_resizes: bool,
    /// New bounds move a pool's count with their operation. Off by default: the autoscaler does so
    /// half the provisioning time after that has ended.
    pub bounds_resize_at_once: bool,
    /// A cluster is `Updating` while one of its pools has an operation. Off by default.
    pub cluster_shows_pool_work: bool,
    /// A cluster's PUT repairs its failed pools too. Off by default: only those in its body.
    pub cluster_repair_mends_pools: bool,
    /// A stopped or failed cluster takes the PATCH of its tags, and stays as it is. Off by default.
    pub patches_tags_in_any_state: bool,
    /// The pools of a stopped cluster show their counts. Off by default: they show 0.
    pub stopped_cluster_shows_counts: bool,
    /// An operation gives 404 for the first quarter of the provisioning time. Off by default, since
    /// Microsoft's SDKs could not work so.
    pub hides_new_operations: bool,
    /// An operation gives 404 as soon as it has ended well. Off by default, for the same reason.
    pub forgets_operations: bool,
    /// A cluster's deletion has the error `NotLatestOperation` even when it succeeds, as a real one
    /// has had. On by default.
    pub deletions_have_a_stray_error: bool,
    /// A listing of clusters begins with an empty page, and each later page repeats the last
    /// cluster of the one before. Off by default.
    pub uneven_pages: bool,
    /// Under [`narrow_rights`](super::AzureSim::narrow_rights), the subscription's listing holds
    /// what may be read. Off by default: it gives 403.
    pub narrow_rights_filter_listings: bool,
    /// Calls beyond the documented token buckets of the Resource Manager and AKS give 429. They
    /// refill at the real rates on the simulator's clock, so this is off by default.
    pub documented_buckets: bool,
    /// The length of the signature that an operation's URL has and needs. 3,000 by default, as in a
    /// real one.
    pub signature_length: usize,
}

impl Default for Switches {
    fn default() -> Self {
        Self {
            reads_lag: true,
            gives_etags: true,
            honours_if_none_match: true,
            repeated_create_is_busy: false,
            drops_what_is_omitted: true,
            stale_count_resizes: true,
            bounds_resize_at_once: false,
            cluster_shows_pool_work: false,
            cluster_repair_mends_pools: false,
            patches_tags_in_any_state: false,
            stopped_cluster_shows_counts: false,
            hides_new_operations: false,
            forgets_operations: false,
            deletions_have_a_stray_error: true,
            uneven_pages: false,
            narrow_rights_filter_listings: false,
            documented_buckets: false,
            signature_length: 3000,
        }
    }
}
