"""The `minimr` command. Results go to standard output, and everything else to standard error."""

import logging
import os
import sys
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from minimr import algorithms, formats
from minimr.algorithms.common import ENGINES
from minimr.algorithms.ranking import VARIANTS
from minimr.formats.read import has_weights
from minimr.lab import copy_lessons, open_jupyter
from minimr.runtime.errors import InputError, MinimrError
from minimr.runtime.files import require_new
from minimr.runtime.graphs import PARALLEL, all_weights, given_ranks, require_known_weights


def run_command(group: click.Group) -> None:
    """Run a command line, turning every foreseen failure into one sentence and an exit code."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        sys.exit(group.main(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        click.echo(f"Error: {error.format_message()}", err=True)
        sys.exit(error.exit_code)
    except MinimrError as error:
        sys.exit(f"Error: {error}")
    except click.Abort:
        click.echo("Interrupted.", err=True)
        sys.exit(130)


@click.group()
@click.version_option(package_name="minimr")
def commands() -> None:
    """Learn and teach MapReduce and Pregel. Start with `minimr lab`."""


def main() -> None:
    run_command(commands)


@commands.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="[DIR] [JUPYTER OPTIONS]", nargs=-1, type=click.UNPROCESSED)
def lab(arguments: tuple[str, ...]) -> None:
    """Copy the lessons to DIR (minimr-lessons) and open JupyterLab.

    A file that is in DIR already is never overwritten. Delete one to get a fresh copy.
    """
    options = list(arguments)
    folder = Path(options.pop(0) if options and options[0][:1] != "-" else "minimr-lessons")
    copied, kept = copy_lessons(folder)
    click.echo(f"Lessons in {folder}: {len(copied)} copied, {len(kept)} of yours kept.", err=True)
    open_jupyter(folder, options)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--encoding", help="Text encoding, where it is not worked out rightly."),
        click.option("--columns", metavar="SOURCE,TARGET[,WEIGHT]", help="By name or number."),
        click.option("--format", type=click.Choice(formats.FORMATS), help="Format of INPUT."),
        click.option("--undirected", is_flag=True, help="Let every edge go both ways."),
    ):
        command = option(command)
    return command


def graph_command(name: str, engine: str) -> Callable[[Callable[..., None]], click.Command]:
    """Declare a command with the options that all three algorithms have."""

    def declare(command: Callable[..., None]) -> click.Command:
        for option in (
            click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
            click.option("--output", metavar="DIR", help="Also write part files to a new folder."),
            reading_options,
            click.option("--engine", type=click.Choice(ENGINES), default=engine, show_default=True),
            click.argument("path", metavar="INPUT"),
        ):
            command = option(command)
        return commands.command(name)(command)

    return declare


def read(path: str, undirected: bool, uses: Container[str], **reading: Any) -> Any:
    """The graph in `path`, after saying what was read. A command `uses` "weights" or "ranks"."""
    graph = formats.read_graph(path, **reading)
    unused = []
    if "weights" not in uses and has_weights(graph):
        unused.append("the weights (pagerank uses them with --weighted)")
    has_values = any("value" in data for _, data in graph.nodes(data=True))
    if has_values and not ("ranks" in uses and given_ranks(graph)):
        unused.append("the vertices' values")
    click.echo(formats.describe(graph, unused), err=True)
    if undirected and graph.is_directed():
        _go_both_ways(graph)
    return graph


def _go_both_ways(graph: Any) -> None:
    """Add each edge's reverse. Where both directions are given, the lighter counts for both."""
    weighted = has_weights(graph)
    found = {edge: all_weights(graph, *edge) for edge in graph.edges}
    for (u, v), weights in found.items():
        back = found.get((v, u), weights)
        data = {"weight": min(weights + back), PARALLEL: min(weights, back, key=sum)}
        graph.add_edges_from([(u, v), (v, u)], **(data if weighted else {}))


@contextmanager
def running(
    path: str,
    engine: str,
    output: str | None,
    scheduler: str | None,
    rounds: int | None = None,
    **reading: Any,
) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The graph and an algorithm's options, with a cluster and a progress bar while it runs."""
    from tqdm import tqdm  # only now, so that `--help` is quick

    if output is not None:
        require_new(output)
    graph = read(path, **reading)
    with ExitStack() as stack:
        options: dict[str, Any] = {"engine": engine, "trace": False}
        tasks = graph.graph["files"] if graph.graph["format"] == "phoebus" else 2
        if scheduler is not None:
            from minimr.runtime.dask import connect

            logging.disable()  # a lost cluster is reported once, by us, and not as tracebacks
            options["cluster"] = stack.enter_context(connect(scheduler))
            tasks = max(tasks, len(options["cluster"].nthreads()))
        if engine == "pregel":
            options["workers"], unit = tasks, " supersteps"
        else:
            options["mappers"] = options["reducers"] = tasks
            unit = " iterations"
        total = None if rounds is None else rounds + (engine == "pregel")
        interval = 0.1 if sys.stderr.isatty() else 2
        bar = tqdm(total=total, unit=unit, delay=1, mininterval=interval, leave=False)
        yield graph, options | {"progress": stack.enter_context(bar).update}


def show(rows: Iterable[Iterable[Any]]) -> None:
    """Print tab-separated rows, or nothing at all if one of them would not stay a row."""
    table = [[str(cell) for cell in row] for row in rows]
    for name, *_ in table:
        if any(mark in name for mark in "\t\r\n"):
            raise InputError(f"The name {name!r} has a tab or a line break, so it has no column.")
    try:
        sys.stdout.writelines("\t".join(row) + "\n" for row in table)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`, which click ends quietly
        raise
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again
        raise InputError(f"Cannot write the results: {error.strerror}.") from None


@graph_command("pagerank", "mapreduce")
@click.option("--damping", type=float, default=0.85, show_default=True, help="From 0 to 1.")
@click.option("--iterations", type=int, help="Exactly this many updates; else until converged.")
@click.option("--variant", type=click.Choice(VARIANTS), default="standard", show_default=True)
@click.option("--weighted", is_flag=True, help="Share rank in proportion to the links' weights.")
def pagerank(
    damping: float, iterations: int | None, variant: str, weighted: bool, **given: Any
) -> None:
    """Rank the pages of INPUT: a file, a folder of part files or a URL."""
    uses = ["ranks", "weights"] if weighted else ["ranks"]
    with running(rounds=iterations, uses=uses, **given) as (graph, options):
        if weighted and not has_weights(graph):
            require_known_weights(graph, "weights")
            raise InputError("--weighted needs weights, and this graph has none.")
        ranks = algorithms.pagerank(
            graph, damping, iterations, variant, weighted=weighted, **options
        )
    if given["output"]:
        formats.write_ranks(graph, ranks, given["output"])
    show(ranks.items())


@graph_command("shortest-paths", "pregel")
@click.option("--source", required=True, metavar="NAME", help="Where the paths start.")
@click.option("--paths", is_flag=True, help="Add a column of predecessors, nearest first.")
def shortest_paths(source: str, paths: bool, **given: Any) -> None:
    """Find each vertex's distance from a source."""
    with running(uses=["weights"], **given) as (graph, options):
        found = algorithms.shortest_paths(graph, source, **options)
    ways = {name: predecessors(found.path(name)) for name in found} if paths else {}
    if given["output"]:
        formats.write_phoebus(graph, ways or found, given["output"])
    show([name, found[name], ways[name]] if paths else [name, found[name]] for name in found)


def predecessors(path: list[str] | None) -> str:
    """A path as Phoebus writes it.

    >>> predecessors(["1", "3", "6"]), predecessors(["1"]), predecessors(None)
    ('3:1', '_', 'inf')
    """
    return "inf" if path is None else ":".join(path[-2::-1]) or "_"


@graph_command("components", "pregel")
def components(**given: Any) -> None:
    """Label each vertex with the smallest name in its component."""
    with running(uses=[], **given) as (graph, options):
        labels = algorithms.components(graph, **options)
    if given["output"]:
        formats.write_phoebus(graph, labels, given["output"])
    show(labels.items())


@commands.command()
@click.argument("path", metavar="[INPUT]", required=False)
@click.option("--output", required=True, type=Path, metavar="FILE.html", help="A new file.")
@reading_options
def demo(path: str | None, output: Path, **reading: Any) -> None:
    """Write the rank-flow lecture as one page that needs no Python and no network."""
    from minimr.views import write_demo

    write_demo(output, None if path is None else read(path, uses=["ranks"], **reading))
    click.echo(f"Wrote {output}; open it in any browser.", err=True)
