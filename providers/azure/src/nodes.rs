//! Nodes, as a pool's machines. They have no state of their own, and get their pool's.

use anykube_core::provider::reply::unless_default;
use anykube_core::{Error, Node, NodeId, PoolId, Result, State};
use anykube_http::Method;
use serde_json::json;

use crate::client::{Accepted, Client};
use crate::pools::Parent;
use crate::wire::pool::Machine;

impl Client {
    pub(crate) async fn nodes_of(&self, parent: &Parent, id: &PoolId) -> Result<Vec<Node>> {
        let (_, pool) = parent.pool(id)?;
        let path = [id.as_str(), "machines"];
        let first = self.pool_request("machines_list", Method::GET, parent, &path)?;
        let name = |machine: &Machine| machine.name.clone();
        let machines = self.pages(Some(parent.region()), first, name).await?;
        Ok(machines
            .into_iter()
            .map(|machine| node(machine, &pool.state))
            .collect())
    }

    /// Shrinks the pool by this node, without draining it.
    pub(crate) async fn delete_machine(
        &self,
        parent: &Parent,
        pool: &PoolId,
        node: &NodeId,
    ) -> Result<Accepted> {
        let nodes = self.nodes_of(parent, pool).await?;
        if nodes.iter().all(|found| found.id != *node) {
            return Err(Error::not_found(format!("pool {pool} has no node {node}")));
        }
        let path = [pool.as_str(), "deleteMachines"];
        let call = self
            .pool_request("agent_pools_delete_machines", Method::POST, parent, &path)?
            .json(&json!({"machineNames": [node.as_str()]}));
        self.write_pool(parent, call).await
    }
}

fn node(machine: Machine, state: &State) -> Node {
    let mut node = Node::new(machine.name.as_str(), &machine.name, state.clone());
    node.machine_id = unless_default(machine.properties.resource_id);
    for address in machine.properties.network.ip_addresses {
        node.addresses.extend(unless_default(address.ip));
    }
    node
}
