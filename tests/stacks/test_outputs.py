import json

import pytest

from tests.stacks.app import Code, cluster, cluster_id, dataproc, declare, dns, gpu, opts, pool, tokens

WATCH = "prod.kubeconfig.apply(lambda text: pulumi.log.warn('kubeconfig is known'))"


def test_outputs_are_the_wrapped_resources_and_show_routed_values(app):
    exports = """
        assert isinstance(prod.resource, gcp.container.Cluster)
        pulumi.export("ids", [prod.id, prod.resource.id])
        card = work.node_config.guest_accelerators[0]
        pulumi.export("driver", card.gpu_driver_installation_config.gpu_driver_version)
        pulumi.export("machine", work.node_config.apply(lambda config: config.machine_type))
    """
    app.up(cluster(), pool(node_config=gpu()), exports)
    wanted = {"ids": [cluster_id()] * 2, "driver": "LATEST", "machine": "g2-standard-4"}
    for _ in range(2):
        app.up(cluster(), pool(node_config=gpu("LATEST")), exports)
        assert app.stack.outputs() == wanted


@pytest.mark.slow
def test_the_kubeconfig_has_no_token_and_stays_known_unless_the_cluster_is_new(app):
    export = "pulumi.export('kubeconfig', prod.kubeconfig)"
    assert app.preview(cluster(), WATCH, export).warnings == []
    app.up()
    config = json.loads(app.stack.outputs()["kubeconfig"])
    assert config["clusters"][0]["cluster"]["server"] == "https://" + app.cloud.get(cluster_id())["endpoint"]
    assert config["users"][0]["user"].keys() == {"exec"}
    assert config["users"][0]["user"]["exec"]["command"] == "gke-gcloud-auth-plugin"

    in_place = cluster(addons_config=dns(True), resource_labels={"team": "web"})
    assert "kubeconfig is known" in app.preview(in_place, WATCH, export).warnings
    replaced = cluster(description="new", allow_replace=True)
    assert "kubeconfig is known" not in app.preview(replaced, WATCH, export).warnings


@pytest.mark.slow
def test_a_value_unknown_at_preview_is_judged_by_the_update(app):
    def program(source, **others):
        bucket = Code(f"{source}.cluster_config.bucket")
        return (
            dataproc(source),
            cluster(description=Code(f"{bucket}.apply(lambda _: {others.pop('text')!r})"), **others),
        )

    app.up(*program("first", text="same"))
    stopped = app.failing_preview(*program("second", text="same"))
    assert "may replace this cluster" in stopped.errors[0]
    app.stack.set_config("steady:approve", tokens(stopped))
    result = app.preview()
    assert "will be judged in the update" in result.warnings[0]
    assert result.ops("container") == []
    app.up()
    assert app.deletions() == ["first"]

    app.preview(*program("third", text="other"))
    assert "would replace this cluster" in app.failing_up().errors[0]
    assert app.deletions() == []

    later = Code("fourth.cluster_config.bucket.apply(bool)")
    app.preview(dataproc("fourth"), cluster(description="same", addons_config=dns(later)))
    app.up()
    assert app.dns_cache()
    app.assert_settled()


def test_a_provider_whose_project_is_unknown_at_preview_may_replace(app):
    def program(source):
        project = Code(f"{source}.cluster_config.bucket.apply(lambda _: 'demo-project')")
        provider = declare("gcp.Provider", "late", **app.box.provider_args() | {"project": project})
        return dataproc(source), provider, dataproc(opts=opts("provider=late"))

    app.up(*program("first"))
    (error,) = (each for each in app.failing_preview(*program("second")).errors if "DataprocCluster" in each)
    assert "project: 'demo-project' -> [unknown]" in error
    assert app.up().warnings == []
    assert app.deletions() == ["first"]


def test_a_cluster_leaves_the_sdk_few_outputs_to_watch(app):
    """The SDK's wait is quadratic in them: with a hundred for each of 500 clusters, a preview stalls."""
    pending = "len(pulumi.runtime.settings.SETTINGS.outputs)"
    count = f"pulumi.log.warn(str({pending} - before))"
    (added,) = app.preview(cluster("first"), f"before = {pending}", cluster(), count).warnings
    assert int(added) < 10
