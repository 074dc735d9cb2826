"""Pregel, in the order of the lecture: the superstep, a worker's part in it, a vertex, the run.

This is the code that runs your programs: here, on a cluster and in the checker. Read it from the
top. Every step works on plain Python functions, so you can take one superstep at a time:

>>> def pass_it_on(vertex, messages):
...     vertex.value += sum(messages)
...     for target in vertex.edges:
...         vertex.send(target, vertex.value)
...     vertex.vote_to_halt()
>>> program = Pregel(pass_it_on)
>>> state = first_state(program, {"a": {"b": 1}, "b": {}}, values=5, workers=1)
>>> state = superstep(program, state)
>>> dict(state.shares[0].inbox)
{'b': [5]}
>>> state = superstep(program, state)
>>> state.shares[0].vertices["b"].value, state.finished
(10, True)

`Pregel.run` takes the same steps. It also wraps your functions, to explain their errors and to
record the trace that the views show.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from minimr.runtime.aggregators import declared, fold
from minimr.runtime.compute import Outbox
from minimr.runtime.errors import brief
from minimr.runtime.graphs import Adjacency, Edges, adjacency, starting_values
from minimr.runtime.keys import partition, sort_key
from minimr.runtime.results import PregelRun
from minimr.runtime.runners import Crashes
from minimr.runtime.vocabulary import Change, Groups, Output, Params, Request, RunTasks, one_by_one
from minimr.runtime.workers import Workers

# Of a task's Output, the share that is `kept` stays on its worker, the mail that is `sent` goes
# straight to other workers, and only the small `report` goes to the master.


class State(NamedTuple):
    """The whole computation between two supersteps. A checkpoint is a copy of this."""

    broadcast: Broadcast
    shares: list[Any]  # one Share for each worker, which stays on that worker
    finished: bool


class Broadcast(NamedTuple):
    """What the master tells every worker as a superstep begins."""

    superstep: int
    num_vertices: int
    aggregated: dict[str, Any]  # each aggregator's total in the superstep before


def superstep(
    program: Pregel, state: State, run_tasks: RunTasks = one_by_one, is_last: bool = False
) -> State:
    """One superstep, as the master sees it: compute, add up the aggregators, and deliver the mail.

    `run_tasks` runs a task on every worker, and returns only when all have finished. That wait is
    the barrier. `one_by_one` does it in a plain loop, and a cluster on many machines at once.
    """
    before, count = state.broadcast, len(state.shares)
    computed = run_tasks(compute_task, program, state.shares, broadcast=before, count=count)
    shares = [output.kept for output in computed]
    reports: list[Computed] = [output.report for output in computed]

    totals = {}
    for name, aggregator in program.aggregators.items():
        start = before.aggregated[name] if aggregator.persistent else aggregator.initial
        parts = [report.contributed[name] for report in reports if name in report.contributed]
        totals[name] = aggregator.total(name, parts, start)
    after = Broadcast(before.superstep + 1, before.num_vertices, totals)
    if is_last and any(report.busy for report in reports):
        # The run is cut short. No superstep will read the mail, so it must change nothing.
        return State(after, shares, finished=False)

    # The messages travel: worker w gets the mail that every worker addressed to it.
    mail = [[output.sent[w] for output in computed] for w in range(count)]
    received = run_tasks(receive_task, program, shares, mail)
    num_vertices = sum(output.report.num_vertices for output in received)
    # With no vertex active, all have halted and no message is waiting.
    finished = all(output.report.active == 0 for output in received)
    shares = [output.kept for output in received]
    return State(after._replace(num_vertices=num_vertices), shares, finished)


# A worker. It holds a share of the graph, and in each superstep it computes and then receives.


class Share(NamedTuple):
    """All that one worker holds between supersteps."""

    vertices: dict[Any, Vertex]
    active: list[Any]  # the names of those that have not voted to halt, or have a message
    inbox: Groups  # {name: [message, ...]}


class Mail(NamedTuple):
    """What one worker sends to another at the end of a superstep."""

    messages: Groups
    requests: list[Request]


class Computed(NamedTuple):
    """A worker's report to the master when it has computed."""

    busy: bool  # whether it has a vertex that did not halt, or has sent a message
    contributed: dict[str, Any]  # its own total for each aggregator


class Received(NamedTuple):
    """A worker's report to the master when it has taken in its mail."""

    num_vertices: int
    active: int


def compute_task(program: Pregel, share: Share, broadcast: Broadcast, count: int) -> Output:
    """Call compute on each active vertex, and address what they sent to `count` workers."""
    outbox = Outbox(program.aggregators)
    awake = []
    for name in share.active:
        vertex = share.vertices[name]
        vertex.broadcast = broadcast
        vertex.outbox = outbox
        vertex.halted = False  # if a message woke it, it has to vote again
        program.compute(vertex, share.inbox.get(name, []))
        if not vertex.halted:
            awake.append(name)

    mail = [Mail({}, []) for _ in range(count)]
    for target, messages in combined(program, outbox.messages).items():
        mail[partition(target, count)].messages[target] = messages
    for request in outbox.requests:
        mail[partition(request.vertex, count)].requests.append(request)

    contributed = {}
    for name, values in outbox.contributions.items():
        contributed[name] = program.aggregators[name].total(name, values)
    report = Computed(busy=bool(awake or outbox.messages), contributed=contributed)
    return Output(kept=Share(share.vertices, awake, inbox={}), sent=mail, report=report)


def combined(program: Pregel, messages: Groups) -> Groups:
    """With a combiner, each vertex's messages folded into one, two at a time. Else all of them."""
    if program.combine is None:
        return messages
    return {target: [fold(program.combine, sent, target)] for target, sent in messages.items()}


def receive_task(program: Pregel, share: Share, mail: list[Mail]) -> Output:
    """Change the graph as was asked, and put the messages in the inbox for the next superstep."""
    vertices = share.vertices
    created = change_graph(vertices, [request for each in mail for request in each.requests])
    inbox: Groups = defaultdict(list)
    for each in mail:
        for target, messages in each.messages.items():
            inbox[target] += messages
    for target in inbox:
        if target not in vertices:  # a message creates a missing vertex
            vertices[target] = Vertex(target)

    # A vertex is active if it did not halt, is new, or has a message, which wakes it.
    names = dict.fromkeys([*share.active, *created, *inbox])  # each name once
    active = [name for name in names if name in vertices]
    report = Received(len(vertices), len(active))
    return Output(kept=Share(vertices, active, combined(program, inbox)), report=report)


# A vertex. This is all that your compute function can see and do.


class Vertex:
    """The vertex that `compute` is given. Its `value` and its `edges` are its own to change.

    All else that it does goes into its worker's `outbox`, as a copy, and takes effect later.
    """

    __slots__ = ("_id", "broadcast", "edges", "halted", "outbox", "value")
    broadcast: Broadcast  # its worker sets these two before each call of compute
    outbox: Outbox

    def __init__(self, id: Any, value: Any = None, edges: Edges | None = None) -> None:
        self._id = id
        self.value = value
        self.edges = {} if edges is None else edges  # {target: weight}
        self.halted = False

    @property
    def id(self) -> Any:
        return self._id

    @property
    def superstep(self) -> int:
        return self.broadcast.superstep

    @property
    def num_vertices(self) -> int:
        return self.broadcast.num_vertices

    @property
    def aggregated(self) -> Mapping[str, Any]:
        """This vertex's own copy of the aggregators' totals from the previous superstep."""
        return self.outbox.own_copy(self.broadcast.aggregated)

    def send(self, target: Any, message: Any) -> None:
        """Have `target` read `message` in the next superstep."""
        self.outbox.add_message(target, message)

    def aggregate(self, name: str, value: Any) -> None:
        """Contribute `value` to the aggregator called `name`."""
        self.outbox.add_contribution(name, value)

    def vote_to_halt(self) -> None:
        """Sleep from the end of this call until a message arrives."""
        self.halted = True

    def remove_edge(self, source: Any, target: Any) -> None:
        """Ask for any vertex's edge to go."""
        self.outbox.add_request(Request(Change.REMOVE_EDGE, self.id, source, target))

    def remove_vertex(self, id: Any) -> None:
        """Ask for a vertex and its out-edges to go. Edges into it are their owners' business."""
        self.outbox.add_request(Request(Change.REMOVE_VERTEX, self.id, id))

    def add_vertex(self, id: Any, value: Any = None) -> None:
        """Ask for a new, active vertex. One that exists already is left as it is."""
        self.outbox.add_request(Request(Change.ADD_VERTEX, self.id, id, value=value))

    def add_edge(self, source: Any, target: Any, weight: Any = 1) -> None:
        """Ask for an edge to be added to any vertex, or given a new weight."""
        self.outbox.add_request(Request(Change.ADD_EDGE, self.id, source, target, weight))

    def __reduce__(self) -> tuple[Any, ...]:
        return Vertex, (self.id, self.value, self.edges)  # a copy needs no more: see Share.active

    def __repr__(self) -> str:
        return f"<Vertex {self.id!r}: value {brief(self.value)}, edges {brief(self.edges)}>"


# The whole run. The master shares out the graph, and repeats the superstep until all is quiet.


def first_state(program: Pregel, graph: Adjacency, values: Any, workers: int) -> State:
    """Give each vertex to a worker, by the hash of its name. All of them start active."""
    owned: list[dict[Any, Vertex]] = [{} for _ in range(workers)]
    for name, value in starting_values(graph, values).items():
        owned[partition(name, workers)][name] = Vertex(name, value, graph[name])
    shares = [Share(vertices, active=list(vertices), inbox={}) for vertices in owned]
    initial = {name: aggregator.initial for name, aggregator in program.aggregators.items()}
    return State(Broadcast(0, len(graph), initial), shares, finished=not graph)


@dataclass(frozen=True)
class Pregel:
    """A vertex program, ready to run.

    `combine(a, b)` returns one message that does the work of two. `aggregators` gives each name
    `sum`, `min`, `max`, `any`, `all`, a function of two values, or an `Aggregator`.

    >>> def spread_the_largest(vertex, messages):
    ...     largest = max([vertex.value, *messages])
    ...     if vertex.superstep == 0 or largest > vertex.value:
    ...         vertex.value = largest
    ...         for target in vertex.edges:
    ...             vertex.send(target, largest)
    ...     vertex.vote_to_halt()
    >>> ring = {"a": ["b"], "b": ["c"], "c": ["a"]}
    >>> Pregel(spread_the_largest).run(ring, {"a": 3, "b": 6, "c": 2}).values
    {'a': 6, 'b': 6, 'c': 6}
    """

    compute: Any
    combine: Any = None
    aggregators: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "aggregators", declared(self.aggregators))

    def run(
        self,
        graph: Any,
        values: Any = None,
        params: Params | None = None,
        max_steps: int | None = None,
        workers: int = 2,
        trace: bool = True,
        cluster: Any = None,
        *,
        checkpoint_every: int | None = None,
        crash: Crashes = None,
        progress: Callable[[], object] | None = None,
    ) -> PregelRun:
        """Run until all vertices have halted and no message is in flight, or for `max_steps`.

        `values` holds the starting values by name, or is one value for all. A staged `crash`
        rolls back to the last checkpoint, or to the start. `progress` is called at each barrier.
        """
        team = Workers(
            self,
            count=workers,
            params=params,
            max_steps=max_steps,
            trace=trace,
            cluster=cluster,
            checkpoint_every=checkpoint_every,
            crash=crash,
        )
        with team.at_work():
            state = team.place(first_state(self, team.note(adjacency(graph)), values, workers))
            while not state.finished and state.broadcast.superstep < team.max_steps:
                # If a worker crashes in the superstep, we get the last checkpoint back.
                state = team.run_with_recovery(superstep, state)
                if progress is not None:
                    progress()
        return team.result(state)


# Changing the graph. Each worker does this to its own vertices, between two supersteps.


def change_graph(vertices: dict[Any, Vertex], requests: list[Request]) -> list[Any]:
    """Remove edges, remove vertices, add vertices, add edges. Returns the new vertices' names.

    Where requests conflict, the sender whose name sorts first wins, on any number of workers.
    """
    created, new_edges = [], set()
    # The kinds of Change sort in the order above, and `sort_key` lets any two names be compared.
    for request in sorted(requests, key=lambda each: (each.change, sort_key(each.sender))):
        change, name, target = request.change, request.vertex, request.target
        if change == Change.REMOVE_EDGE and name in vertices:
            vertices[name].edges.pop(target, None)
        elif change == Change.REMOVE_VERTEX:
            vertices.pop(name, None)
        elif change == Change.ADD_VERTEX and name not in vertices:
            vertices[name] = Vertex(name, request.value)
            created.append(name)
        elif change == Change.ADD_EDGE and (name, target) not in new_edges:
            if name not in vertices:
                vertices[name] = Vertex(name)
                created.append(name)
            vertices[name].edges[target] = request.value
            new_edges.add((name, target))
    return created
