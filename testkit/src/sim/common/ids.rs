//! Ids that look random, and are the same in every run.

/// A number that stands for this text. It is FNV-1a.
pub fn digest(text: &str) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for byte in text.bytes() {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    }
    hash
}

/// Eight hex digits that stand for this text.
pub fn fingerprint(text: &str) -> String {
    let hash = digest(text);
    format!("{:08x}", (hash ^ (hash >> 32)) & 0xffff_ffff)
}

/// A UUID that stands for this text.
pub fn uuid(text: &str) -> String {
    let tail = digest(text) & 0xffff_ffff_ffff;
    format!("{}-0000-4000-8000-{tail:012x}", fingerprint(text))
}
