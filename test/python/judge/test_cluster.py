"""The judge on a local Ray cluster of two nodes, one of which is lost."""

import pytest
from test_isolation import HONEST, until

pytest.importorskip("torch")
ray = pytest.importorskip("ray")


@pytest.fixture
def cluster(monkeypatch):
    from ray.cluster_utils import Cluster

    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # It then keeps to the loopback.
    small = {"object_store_memory": 80 << 20, "include_dashboard": False}
    cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, **small})
    try:
        yield cluster, [cluster.add_node(num_cpus=1, **small) for _ in range(2)]
    finally:
        cluster.shutdown()


def test_a_lost_workers_candidates_go_to_another(cluster, relu, tmp_path):
    from libbench.judge import Judge

    cluster, nodes = cluster
    task, candidate = relu
    flag = tmp_path / "node"
    hang = f"""
        if not os.path.exists({str(flag)!r}):
            with open({str(flag)!r}, "w") as file: file.write(os.environ["RAY_RAYLET_PID"])
            time.sleep(600)
        {HONEST}"""
    with Judge(ray=cluster.address, timeout=400) as judge:
        bodies = [hang, HONEST, "return x.clone()", HONEST]
        futures = [judge.submit(task, candidate(f"{i}.py", body)) for i, body in enumerate(bodies)]
        until(lambda: flag.exists() and flag.read_text())
        (lost,) = [
            n for n in nodes if n.all_processes["raylet"][0].process.pid == int(flag.read_text())
        ]
        cluster.remove_node(lost, allow_graceful=False)
        verdicts = [future.result(timeout=300) for future in futures]
    assert [v.status for v in verdicts] == ["passed", "passed", "incorrect", "passed"]
    assert verdicts[0].candidate == str(tmp_path / "0.py")
