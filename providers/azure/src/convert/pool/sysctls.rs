//! Kernel parameters: texts by their Linux names in a spec, and typed fields in the API.

use serde_json::Value;

/// Each that AKS takes, with its field.
pub(crate) const SYSCTLS: [(&str, &str); 28] = [
    ("net.core.somaxconn", "netCoreSomaxconn"),
    ("net.core.netdev_max_backlog", "netCoreNetdevMaxBacklog"),
    ("net.core.rmem_default", "netCoreRmemDefault"),
    ("net.core.rmem_max", "netCoreRmemMax"),
    ("net.core.wmem_default", "netCoreWmemDefault"),
    ("net.core.wmem_max", "netCoreWmemMax"),
    ("net.core.optmem_max", "netCoreOptmemMax"),
    ("net.ipv4.tcp_max_syn_backlog", "netIpv4TcpMaxSynBacklog"),
    ("net.ipv4.tcp_max_tw_buckets", "netIpv4TcpMaxTwBuckets"),
    ("net.ipv4.tcp_fin_timeout", "netIpv4TcpFinTimeout"),
    ("net.ipv4.tcp_keepalive_time", "netIpv4TcpKeepaliveTime"),
    ("net.ipv4.tcp_keepalive_probes", "netIpv4TcpKeepaliveProbes"),
    ("net.ipv4.tcp_keepalive_intvl", "netIpv4TcpkeepaliveIntvl"),
    ("net.ipv4.tcp_tw_reuse", "netIpv4TcpTwReuse"),
    ("net.ipv4.ip_local_port_range", "netIpv4IpLocalPortRange"),
    (
        "net.ipv4.neigh.default.gc_thresh1",
        "netIpv4NeighDefaultGcThresh1",
    ),
    (
        "net.ipv4.neigh.default.gc_thresh2",
        "netIpv4NeighDefaultGcThresh2",
    ),
    (
        "net.ipv4.neigh.default.gc_thresh3",
        "netIpv4NeighDefaultGcThresh3",
    ),
    (
        "net.netfilter.nf_conntrack_max",
        "netNetfilterNfConntrackMax",
    ),
    (
        "net.netfilter.nf_conntrack_buckets",
        "netNetfilterNfConntrackBuckets",
    ),
    ("fs.inotify.max_user_watches", "fsInotifyMaxUserWatches"),
    ("fs.file-max", "fsFileMax"),
    ("fs.aio-max-nr", "fsAioMaxNr"),
    ("fs.nr_open", "fsNrOpen"),
    ("kernel.threads-max", "kernelThreadsMax"),
    ("vm.max_map_count", "vmMaxMapCount"),
    ("vm.swappiness", "vmSwappiness"),
    ("vm.vfs_cache_pressure", "vmVfsCachePressure"),
];

/// The value that the API takes for this text. If there is none that would read back as written,
/// the error says what to write.
pub(crate) fn typed(name: &str, text: &str) -> Result<Value, &'static str> {
    match name {
        "net.ipv4.ip_local_port_range" => Ok(text.into()),
        "net.ipv4.tcp_tw_reuse" => match text.parse::<bool>() {
            Ok(switch) => Ok(switch.into()),
            Err(_) => Err("write `true` or `false`"),
        },
        _ => match text.parse::<u32>() {
            Ok(number) if number.to_string() == text => Ok(number.into()),
            _ => Err("write a whole number, without leading zeros"),
        },
    }
}
