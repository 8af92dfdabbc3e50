"""Takes a cluster through its life on the simulated AKS, with Microsoft's client.

Reads the AZURE_ variables that `anykube sim` exports. A file named azure.py would hide the
client's own package.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import requests
from azure.core import MatchConditions, exceptions
from azure.core.credentials import AccessToken
from azure.core.pipeline import PipelineRequest
from azure.core.pipeline.policies import SansIOHTTPPolicy
from azure.core.polling import LROPoller
from azure.mgmt.containerservice import ContainerServiceClient, models

Json = dict[str, Any]

GROUP = "sim-group"
REGION = "eastus"
NAME = "witness"
SIZE = "Standard_D2s_v5"


def address(variable: str) -> str:
    url = os.environ.get(variable, "").rstrip("/")
    if urlsplit(url).hostname != "127.0.0.1":
        sys.exit(f"{variable} must point at 127.0.0.1")
    return url


def refuse_other_hosts(event: str, arguments: tuple[Any, ...]) -> None:
    """The client follows whatever address a reply names."""
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise RuntimeError(f"a request for {arguments[0]} was stopped")


def log_in() -> str:
    """azure-identity refuses an authority without TLS, so the form is sent from here."""
    tenant = f"{address('AZURE_AUTHORITY_HOST')}/{os.environ['AZURE_TENANT_ID']}"
    form = {
        "grant_type": "client_credentials",
        "client_id": os.environ["AZURE_CLIENT_ID"],
        "client_secret": os.environ["AZURE_CLIENT_SECRET"],
        "scope": f"{address('AZURE_RESOURCE_MANAGER_ENDPOINT')}/.default",
    }
    reply = requests.post(f"{tenant}/oauth2/v2.0/token", data=form, timeout=30)
    reply.raise_for_status()
    return str(reply.json()["access_token"])


class NoCredential:
    """The client insists on a credential, which `Bearer` leaves unused."""

    def get_token(self, *scopes: str, **options: Any) -> AccessToken:
        raise AssertionError("the client asked for a token of its own")


class Bearer(SansIOHTTPPolicy[Any, Any]):
    """Stands in for the client's own policy, which refuses plain HTTP."""

    def __init__(self, token: str) -> None:
        self.token = token

    def on_request(self, request: PipelineRequest[Any]) -> None:
        request.http_request.headers["Authorization"] = f"Bearer {self.token}"


def connect(token: str) -> ContainerServiceClient:
    return ContainerServiceClient(
        NoCredential(),
        os.environ["AZURE_SUBSCRIPTION_ID"],
        base_url=address("AZURE_RESOURCE_MANAGER_ENDPOINT"),
        authentication_policy=Bearer(token),
        polling_interval=0,
        retry_total=0,
        use_env_settings=False,
    )


def finish(poller: LROPoller[Any]) -> None:
    poller.wait(timeout=120)
    assert poller.status() == "Succeeded", poller.status()


def wait(what: str, done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not done():
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)


def assert_refused(status: int, call: Callable[[], object]) -> str:
    """Gives the error's code, which the client has to find in either shape of error."""
    try:
        call()
    except exceptions.HttpResponseError as error:
        assert error.status_code == status and error.error and error.error.code, error
        return error.error.code
    raise AssertionError(f"expected a {status}")


def new_pool(mode: str, **more: object) -> Json:
    return {"mode": mode, "count": 1, "vmSize": SIZE, "osType": "Linux", **more}


class Life:
    """One cluster, from its creation on."""

    def __init__(self, client: ContainerServiceClient) -> None:
        self.clusters = client.managed_clusters
        self.pools = client.agent_pools
        self.machines = client.machines
        assert self.listed() == []

        properties = {
            "dnsPrefix": NAME,
            "kubernetesVersion": self.offered("1.34"),
            "agentPoolProfiles": [new_pool("System", name="web")],
        }
        cluster = models.ManagedCluster(
            location=REGION,
            tags={"env": "test"},
            identity=models.ManagedClusterIdentity(type="SystemAssigned"),
            properties=models.ManagedClusterProperties(properties),
        )

        def create(group: str = GROUP) -> LROPoller[models.ManagedCluster]:
            return self.clusters.begin_create_or_update(
                group, NAME, cluster, match_condition=MatchConditions.IfMissing
            )

        assert assert_refused(404, lambda: create("absent")) == "ResourceGroupNotFound"
        finish(create())
        assert assert_refused(412, create) == "PreconditionFailed"

        created = self.properties()
        assert created.provisioning_state == "Succeeded"
        assert created.node_resource_group == f"MC_{GROUP}_{NAME}_{REGION}"
        assert [pool.name for pool in created.agent_pool_profiles or []] == ["web"]
        wait("the listing", lambda: self.listed() == [NAME])
        in_group = self.clusters.list_by_resource_group(GROUP)
        assert [cluster.name for cluster in in_group] == [NAME]

    def offered(self, minor: str) -> str:
        for version in (
            self.clusters.list_kubernetes_versions(REGION).values_property or []
        ):
            if version.version == minor and version.patch_versions:
                return max(version.patch_versions, key=lambda v: int(v.split(".")[2]))
        raise AssertionError(f"{minor} is not offered")

    def listed(self) -> list[str | None]:
        return [cluster.name for cluster in self.clusters.list()]

    def cluster(self) -> models.ManagedCluster:
        return self.clusters.get(GROUP, NAME)

    def properties(self) -> models.ManagedClusterProperties:
        properties = self.cluster().properties
        assert properties is not None
        return properties

    def pool(
        self, name: str
    ) -> models.AgentPoolManagedClusterAgentPoolProfileProperties:
        properties = self.pools.get(GROUP, NAME, name).properties
        assert properties is not None
        return properties

    def machine_names(self, pool: str) -> list[str]:
        return [str(machine.name) for machine in self.machines.list(GROUP, NAME, pool)]

    def update(self, **change: object) -> LROPoller[models.ManagedCluster]:
        """Reads the cluster, and writes it back with its entity tag and without its pools."""
        cluster = self.cluster()
        cluster["properties"].pop("agentPoolProfiles")
        cluster["properties"].pop("servicePrincipalProfile", None)
        cluster["properties"].update(change)
        return self.clusters.begin_create_or_update(
            GROUP,
            NAME,
            cluster,
            etag=cluster.e_tag,
            match_condition=MatchConditions.IfNotModified,
        )

    def put_pool(self, name: str, properties: Json) -> LROPoller[models.AgentPool]:
        pool = models.AgentPool({"properties": properties})
        return self.pools.begin_create_or_update(GROUP, NAME, name, pool)

    def update_pool(self, name: str, **change: object) -> LROPoller[models.AgentPool]:
        return self.put_pool(name, self.pool(name).as_dict() | change)

    def retag(self) -> None:
        tag = self.cluster().e_tag

        def write() -> LROPoller[models.ManagedCluster]:
            return self.clusters.begin_update_tags(
                GROUP,
                NAME,
                models.TagsObject(tags={"team": "web"}),
                etag=tag,
                match_condition=MatchConditions.IfNotModified,
            )

        finish(write())
        assert self.cluster().tags == {"team": "web"}
        assert assert_refused(412, write) == "PreconditionFailed"

    def change_pools(self) -> None:
        taints = ["batch=true:NoSchedule"]
        tainted_system = new_pool("System", nodeTaints=taints)
        code = assert_refused(400, lambda: self.put_pool("batch", tainted_system))
        assert code == "SystemPoolHasRestrictedTaint"
        finish(self.put_pool("batch", new_pool("User", nodeTaints=taints)))
        assert self.pool("batch").node_taints == taints
        names = {pool.name for pool in self.pools.list(GROUP, NAME)}
        assert names == {"batch", "web"}

        finish(self.update_pool("web", count=3, nodeLabels={"tier": "web"}))
        assert self.pool("web").node_labels == {"tier": "web"}
        first, *others = self.machine_names("web")
        assert len(others) == 2
        doomed = models.AgentPoolDeleteMachinesParameter(machine_names=[first])
        finish(self.pools.begin_delete_machines(GROUP, NAME, "web", doomed))
        assert self.pool("web").count == 2
        assert self.machine_names("web") == others

        finish(
            self.update_pool("batch", enableAutoScaling=True, minCount=1, maxCount=4)
        )
        assert self.pool("batch").max_count == 4
        code = assert_refused(
            400, lambda: self.update_pool("web", vmSize="Standard_D4s_v5")
        )
        assert code == "PropertyChangeNotAllowed"

        finish(self.pools.begin_delete(GROUP, NAME, "batch"))
        assert assert_refused(404, lambda: self.pool("batch")) == "NotFound"

    def switch_addons(self) -> None:
        for enabled in [True, False]:
            finish(
                self.update(
                    addonProfiles={"azurepolicy": {"enabled": enabled}},
                    workloadAutoScalerProfile={"keda": {"enabled": enabled}},
                )
            )
            found = self.properties()
            assert (found.addon_profiles or {})["azurepolicy"].enabled == enabled
            scalers = found.workload_auto_scaler_profile
            assert scalers and scalers.keda and scalers.keda.enabled == enabled

    def upgrade(self) -> None:
        old, new = self.offered("1.34"), self.offered("1.35")
        profile = self.clusters.get_upgrade_profile(GROUP, NAME).properties
        hops = profile.control_plane_profile.upgrades or []
        assert new in [hop.kubernetes_version for hop in hops]
        assert_refused(400, lambda: self.update_pool("web", orchestratorVersion=new))

        finish(self.update(kubernetesVersion=new))
        assert self.properties().current_kubernetes_version == new
        assert self.pool("web").current_orchestrator_version == old
        finish(self.update_pool("web", orchestratorVersion=new))
        assert self.pool("web").current_orchestrator_version == new

    def fetch_kubeconfigs(self) -> None:
        host = str(self.properties().fqdn).encode()
        for reply in [
            self.clusters.list_cluster_user_credentials(GROUP, NAME),
            self.clusters.list_cluster_admin_credentials(GROUP, NAME),
        ]:
            (kubeconfig,) = reply.kubeconfigs or []
            assert kubeconfig.value and host in kubeconfig.value

    def stop_and_start(self) -> None:
        def power() -> object:
            state = self.properties().power_state
            return state and state.code

        finish(self.clusters.begin_stop(GROUP, NAME))
        assert power() == "Stopped" and self.pool("web").count == 0
        finish(self.clusters.begin_start(GROUP, NAME))
        assert power() == "Running" and self.pool("web").count == 2

    def destroy(self) -> None:
        finish(self.clusters.begin_delete(GROUP, NAME))
        assert assert_refused(404, self.cluster) in ["NotFound", "ResourceNotFound"]
        wait("the listing", lambda: self.listed() == [])


def main() -> None:
    # No proxy may carry the requests off this machine.
    os.environ["no_proxy"] = "*"
    sys.addaudithook(refuse_other_hosts)
    assert_refused(401, lambda: connect("wrong").managed_clusters.get(GROUP, NAME))
    life = Life(connect(log_in()))
    life.retag()
    life.change_pools()
    life.switch_addons()
    life.upgrade()
    life.fetch_kubeconfigs()
    life.stop_and_start()
    life.destroy()
    print("azure: Microsoft's client took a cluster through its life")


if __name__ == "__main__":
    main()
