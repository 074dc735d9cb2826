"""Real worker processes on loopback. The only processes killed are these clusters' own."""

import importlib
import os
import socket
import subprocess
import threading

import networkx as nx
import pytest
from distributed import Client, LocalCluster
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import ThreadedFTPServer

from minimr import ClusterError, Crash, FunctionError, Job, Pregel, read_graph, read_lines
from minimr.algorithms import components, pagerank, shortest_paths
from minimr.runtime.dask import DaskRunner
from tests import meddling
from tests.cases import HADOOP_TOTAL_PR, LAB, lab_mapper, lab_reducer
from tests.runners.test_faults import PAIRS, RESTLESS, RING, draining
from tests.test_mapreduce import LINES, total, words

GRAPH = nx.gnm_random_graph(30, 70, seed=1, directed=True)


def start(workers=2):
    where = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    return LocalCluster(n_workers=workers, threads_per_worker=1, silence_logs=50, **where)


@pytest.fixture(scope="module")
def shared():
    with start() as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def client(shared):
    shared.wait_for_workers(2, timeout=60)
    return shared


@pytest.fixture
def ftp(tmp_path):
    class Handler(FTPHandler):
        authorizer = DummyAuthorizer()

    Handler.authorizer.add_user("student", "secret", str(tmp_path), perm="elradfmwMT")
    server = ThreadedFTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, kwargs={"timeout": 0.1}, daemon=True).start()
    yield f"ftp://student:secret@127.0.0.1:{server.address[1]}"
    server.close_all()


@pytest.mark.parametrize("engine", ["mapreduce", "pregel"])
@pytest.mark.parametrize(
    "algorithm",
    [
        lambda **o: pagerank(GRAPH, iterations=3, **o),
        lambda **o: shortest_paths(GRAPH, 0, **o),
        lambda **o: components(GRAPH, **o),
    ],
    ids=["pagerank", "paths", "components"],
)
def test_dask_gives_the_local_outputs_and_counters(client, algorithm, engine):
    local, remote = (algorithm(engine=engine, combine=True, cluster=c) for c in (None, client))
    assert (remote, remote.run.counters) == (local, local.run.counters)


def test_tasks_run_in_both_workers_and_data_comes_home_only_when_asked(client, monkeypatch):
    fetched, fetch = [], DaskRunner.fetch
    monkeypatch.setattr(DaskRunner, "fetch", lambda *a: fetched.append(1) or fetch(*a))
    job = Job(lambda key, _: [(key, os.getpid())])
    runs = job.iterate(LINES, 2, cluster=client, trace=False)
    assert not fetched
    assert {pid for _, pid in runs.output} == set(client.run(os.getpid).values())


def test_staged_crashes_work_on_a_cluster(client):
    run = Job(draining, total).run(PAIRS, cluster=client, crash=Crash("map", 0))
    assert (dict(run.output), run.counters["seen"]) == ({"a": 7, "b": 3, "c": 5}, 5)
    crash = Crash("worker", 1, superstep=3)
    rolled = RESTLESS.run(RING, [], cluster=client, crash=crash, checkpoint_every=2)
    assert rolled.values == RESTLESS.run(RING, []).values


@pytest.mark.parametrize("seed", range(6))
def test_functions_that_change_what_they_send_get_the_answer_of_pickling(client, seed):
    graph, tasks = meddling.graph_for(seed), 1 + seed % 3
    options = {"params": {"seed": seed}, "trace": seed < 3, "cluster": client}
    run = Job(meddling.mapper, meddling.reducer).run(graph, mappers=tasks, **options)
    assert dict(run.output) == meddling.job_answer(graph, seed)
    program = Pregel(meddling.compute, None, meddling.AGGREGATORS)
    assert program.run(graph, workers=tasks, **options).values == meddling.program_answer(
        graph, seed
    )


def test_a_run_outlives_all_its_workers_and_its_results_need_the_client(tmp_path):
    def compute(vertex, messages, *, folder):
        if folder and vertex.superstep in (2, 4):
            die_once(folder / str(vertex.superstep))
        RESTLESS.compute(vertex, messages)

    program = Pregel(compute, aggregators=RESTLESS.aggregators)
    with start(1) as cluster, Client(cluster, set_as_default=False) as alone:
        run = program.run(RING, [], {"folder": tmp_path}, cluster=alone)
        assert run.values == program.run(RING, [], {"folder": None}).values
        unread = Job(words).run(LINES, cluster=alone)
    assert sorted(os.listdir(tmp_path)) == ["2", "4"]
    with pytest.raises(ClusterError, match="while its client is open"):
        print(unread.output)


def die_once(marker):
    if marker and not marker.exists():
        marker.touch()
        os._exit(1)


def test_mapreduce_survives_a_worker_dying_in_mid_run(client, tmp_path):
    def mapper(key, count, *, marker):
        if count == 3:
            die_once(marker)
        yield from draining(key, [count + 1])

    pairs = [(n, 0) for n in range(20)]
    local = Job(mapper, total).iterate(pairs, 5, params={"marker": None})
    runs = Job(mapper, total).iterate(pairs, 5, params={"marker": tmp_path / "x"}, cluster=client)
    assert (runs.output, runs.counters) == (local.output, local.counters)
    assert (tmp_path / "x").exists()


def test_pregel_survives_a_worker_dying_in_mid_run(client, tmp_path):
    def compute(vertex, messages, *, marker):
        if vertex.superstep == 4:
            die_once(marker)
        RESTLESS.compute(vertex, messages)

    program = Pregel(compute, aggregators=RESTLESS.aggregators)
    local = program.run(RING, [], {"marker": None})
    run = program.run(RING, [], {"marker": tmp_path / "x"}, cluster=client)
    assert (run.values, run.counters) == (local.values, local.counters)
    assert (tmp_path / "x").exists()


def test_workers_read_and_write_their_own_parts_over_ftp(client, ftp, tmp_path):
    (tmp_path / "pr.txt").write_text(LAB)
    job = Job(lab_mapper, lab_reducer)
    runs = job.iterate(read_lines(f"{ftp}/pr.txt"), 2, cluster=client, folder=f"{ftp}/work")
    assert [run.counters["TotalPR"] for run in runs] == HADOOP_TOTAL_PR[:2]
    runs.write(f"{ftp}/out")
    assert sorted(os.listdir(tmp_path / "out")) == ["_SUCCESS", "part-r-00000", "part-r-00001"]
    assert read_graph(f"{ftp}/out").number_of_edges() == 7
    with pytest.raises(ValueError, match="nope") as caught:
        read_lines(f"{ftp}/nope")
    assert "secret" not in str(caught.value)


def test_an_exception_in_a_task_comes_back_with_its_line(client):
    with pytest.raises(FunctionError, match=r"yield key, sum\(values\)\nTypeError"):
        Job(lambda k, v: [(k, v)], total).run(LINES, cluster=client)


def test_a_function_that_cannot_be_pickled_is_explained(client):
    numbers = (n for n in range(9))
    with pytest.raises(FunctionError, match=r"(?s)next\(numbers\).*cannot be sent"):
        Job(lambda k, v: [(k, next(numbers))]).run(LINES, cluster=client)


@pytest.mark.parametrize("folder", ["mine", "site-packages"])
def test_your_own_module_travels_but_a_missing_package_is_named(
    client, tmp_path, monkeypatch, folder
):
    name = f"only_here_{folder[:4]}"
    (tmp_path / folder).mkdir()
    (tmp_path / folder / f"{name}.py").write_text("def mapper(k, v):\n    yield k, 2 * v\n")
    monkeypatch.syspath_prepend(tmp_path / folder)
    job = Job(importlib.import_module(name).mapper)
    if folder == "mine":
        assert job.run({"a": 1}, cluster=client).output == [("a", 2)]
    else:
        with pytest.raises(ClusterError, match=f"needs the module {name}"):
            job.run({"a": 1}, cluster=client)


def test_a_cluster_without_workers_or_a_closed_one_is_an_error_not_a_hang(monkeypatch):
    monkeypatch.setattr("minimr.runtime.dask.SECONDS_WITHOUT_WORKERS", 1)
    with start(0) as cluster, Client(cluster, set_as_default=False) as empty:  # noqa: SIM117
        with pytest.raises(ClusterError, match="no workers"):
            Job(words).run(LINES, cluster=empty)
    with pytest.raises(ClusterError, match="closed"):
        Job(words).run(LINES, cluster=empty)


def test_the_command_uses_a_scheduler_and_says_when_none_answers(client, tmp_path):
    (tmp_path / "pr.txt").write_text(LAB)

    def minimr(*options):
        command = ["minimr", "pagerank", tmp_path / "pr.txt", "--iterations", "2", *options]
        return subprocess.run(command, capture_output=True, text=True)

    assert minimr("--scheduler", client.scheduler.address).stdout == minimr().stdout != ""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = minimr("--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert done.returncode == 1
    assert done.stderr.splitlines()[1].startswith("Error: No Dask scheduler answers")


def test_a_folder_that_the_workers_do_not_share_is_not_called_a_success(client):
    with pytest.raises(ValueError, match="do not share"):
        Job(words).run(LINES, cluster=client).write("memory://only-here")
