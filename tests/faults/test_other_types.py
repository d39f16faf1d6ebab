"""A type without a table is refused or reported for nothing."""

from tests.faults.programs import Code, disk, disk_id, opts


def test_an_unknown_label_does_not_turn_a_gated_types_hold_into_a_refusal(guarded):
    guarded.given(disk(description="one"))
    guarded.cloud.patch(disk_id(), {"description": "by hand"})
    guarded.refresh()
    result = guarded.run("up", disk("other"), disk(description="one", labels={"peer": Code("other.disk_id")}))
    assert result.ok and guarded.deletions() == []


def test_no_drift_on_a_new_disk_and_subnetwork_whose_references_google_respells(app):
    app.given(
        disk(image="debian-cloud/debian-12"),
        "net = gcp.compute.Network('net', auto_create_subnetworks=False)",
        "gcp.compute.Subnetwork('sub', network=net.id, region='us-central1', ip_cidr_range='10.1.0.0/20')",
    )
    assert app.drift().returncode == 0


def test_no_drift_in_an_ignored_field_of_a_type_without_a_table(app):
    app.given(disk(opts=opts("ignore_changes=['size']")))
    app.cloud.patch(disk_id(), {"sizeGb": "20"})
    assert app.drift().returncode == 0
