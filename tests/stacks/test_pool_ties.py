"""A pool goes with its own cluster, and with no other."""

from tests.stacks.app import (
    Code,
    cluster,
    opts,
    pool,
)


def test_replacing_a_cluster_spares_the_pool_of_its_namesake(app):
    def program(**edit):
        for env in ("dev", "live"):
            yield f"p = gcp.Provider({env!r}, **{app.box.provider_args() | {'project': env + '-project'}!r})"
            yield cluster(env, name="main", opts=opts("provider=p"), **(edit if env == "dev" else {}))
            yield pool(f"{env}-pool", cluster="main", opts=opts(f"provider=p, depends_on=[{env}]"))

    app.up(*program())
    app.run("up", *program(description="new", allow_replace=True))
    assert "main" in app.deletions() and "live-pool" not in app.deletions()


def test_replacing_a_cluster_spares_a_pool_that_only_shares_an_output_with_it(app):
    blue = Code("Output.all(blue=blue.name, green=green.name)['blue']")
    app.up(cluster("blue"), cluster("green"), pool(cluster=blue))
    app.run(
        "up", cluster("blue"), cluster("green", description="new", allow_replace=True), pool(cluster=blue)
    )
    assert "work" not in app.deletions()


def test_a_pool_that_moves_away_is_not_deleted_and_then_refused(app):
    app.up(cluster(), cluster("other"), pool())
    replaced = cluster(description="new", allow_replace=True)
    result = app.run("up --skip-preview", replaced, cluster("other"), pool(cluster=Code("other.name")))
    assert result.ok or not app.deletions()


def test_a_cluster_is_not_replaced_under_a_pool_that_still_names_the_old_one(app):
    literal = pool(cluster="prod", opts=opts("depends_on=[prod]"))
    app.up(cluster(), literal)
    assert (
        "still names the old cluster" in app.refused(cluster(name="next", allow_replace=True), literal).text
    )
