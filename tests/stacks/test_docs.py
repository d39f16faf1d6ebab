"""The examples in the docs do what the text says. Those of adopting.md run in test_adoption.py."""

from tests.stacks.app import examples, pool_id


def test_the_approvals_page(app):
    deployed, approved = examples("docs/approvals.md")
    app.up(deployed)
    (printed,) = examples("docs/approvals.md", "text")
    message = app.refused(deployed.replace("False", "True")).errors[0]
    assert message.partition("approve.batch-")[:2] == printed.partition("approve.batch-")[:2]
    app.up(approved)
    assert [name.partition("-")[0] for name in app.deletions()] == ["batch"]
    (pool,) = app.cloud.ids(pool_id("batch-*", "prod-*"))
    assert app.cloud.get(pool)["config"]["spot"]


def test_the_unit_test_on_the_diff_page():
    (example,) = examples("docs/diff.md")
    namespace = {}
    exec(example, namespace)
    assert namespace["plan"].replaces[0].new is True


def test_the_readme(app):
    (example,) = examples("README.md")
    assert app.up(example).warnings == []
    app.refresh()
    app.assert_settled()


def test_the_example_stack_previews_on_a_new_stack_and_settles(app):
    app.stack = app.box.root_stack()
    assert app.preview().ops("gcp:") == ["create"] * 4
    assert app.up().warnings == []
    app.refresh()
    assert app.assert_settled().warnings == []
