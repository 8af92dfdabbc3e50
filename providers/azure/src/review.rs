//! The plan-time checks that depend on what exists.

mod addon;
pub(crate) mod cluster;
mod network;
pub(crate) mod pool;

use anykube_core::Result;
use anykube_core::provider::{Review, ReviewRequest};

use crate::client::Client;

impl Client {
    pub(crate) async fn review_all(&self, request: &ReviewRequest<'_>) -> Result<Review> {
        let mut review = self.review_cluster(request).await?;
        let pools = self.review_pools(request).await?;
        for fault in pools.faults {
            // One fault a field is enough.
            if review.faults.iter().all(|known| known.path != fault.path) {
                review.faults.push(fault);
            }
        }
        review.warnings.extend(pools.warnings);
        if !request.wants_warnings(&review.faults) {
            review.warnings.clear();
        }
        Ok(review)
    }
}
