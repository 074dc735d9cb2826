import os
import subprocess
import sys
from collections import namedtuple
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest

from minimr import InputError, partition
from minimr.runtime.keys import in_order

# Hadoop 3.5.0's own order of these keys, and its reducer for each out of 2, 3 and 7.
HADOOP = [
    ("", 1, 1, 1),
    (" ", 1, 0, 0),
    ("-1", 1, 2, 4),
    ("0.25", 0, 0, 6),
    ("1", 0, 2, 3),
    ("10", 0, 2, 1),
    ("2", 1, 0, 4),
    ("200", 1, 0, 4),
    ("A", 0, 0, 5),
    ("Aa", 1, 1, 0),
    ("BB", 1, 1, 0),
    ("The", 0, 2, 6),
    ("Z", 1, 1, 2),
    ("a", 0, 2, 2),
    ("a\x00", 0, 2, 6),
    ("a\tb", 1, 1, 3),
    ("a b", 0, 0, 2),
    ("ab", 0, 1, 6),
    ("a😀", 1, 2, 6),
    ("b", 1, 0, 3),
    ("baidu", 0, 2, 3),
    ("e\u0301", 1, 1, 2),
    ("google", 0, 0, 1),
    ("nefu", 1, 2, 1),
    ("polygenelubricants", 1, 0, 4),
    ("sina", 0, 2, 1),
    ("the", 0, 1, 0),
    ("www.baidu.com", 0, 1, 6),
    ("x" * 200, 1, 1, 5),
    ("ß", 1, 1, 4),
    ("é", 1, 2, 0),
    ("Ёж", 0, 0, 2),
    ("Граф", 0, 0, 0),
    ("вершина", 1, 2, 1),
    ("граф", 0, 0, 6),
    ("яблоко", 1, 1, 5),
    ("ёж", 1, 2, 5),
    ("东北林业大学", 0, 0, 1),
    ("实验", 1, 1, 0),
    ("新浪", 0, 1, 4),
    ("百度", 0, 1, 2),
    ("网页", 1, 1, 6),
    ("Ａ", 1, 1, 2),
    ("\ufffd", 0, 2, 4),
    ("🐘", 0, 2, 2),
    ("\U0001f469\u200d\U0001f4bb", 1, 2, 5),
    ("😀", 0, 1, 2),
    ("𠮷", 0, 1, 6),
]


def test_text_keys_go_where_hadoop_sends_them():
    assert [(key, *(partition(key, n) for n in (2, 3, 7))) for key, *_ in HADOOP] == HADOOP


def test_text_keys_sort_as_hadoop_sorts_them():
    keys = [key for key, *_ in HADOOP]
    assert in_order(set(keys)) == keys


def test_equal_keys_of_different_types_go_to_the_same_reducer():
    point = namedtuple("Point", "x y")
    for equal in (
        [1, 1.0, True, np.int64(1), np.True_],
        [0.5, Fraction(1, 2)],
        [(1, "a"), point(1.0, "a")],
    ):
        assert (
            len(
                {
                    partition((key, n), 1009) - partition((equal[0], n), 1009)
                    for n, key in enumerate(equal)
                }
            )
            == 1
        )


def test_other_keys_go_to_the_same_reducer_in_every_process():
    code = "from minimr import partition as p; print(p(('a', None, 2.5, frozenset('xyz')), 1009))"
    answers = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    }
    assert len(answers) == 1


def test_sets_and_dataclasses_have_an_order_too():
    @dataclass(frozen=True)
    class Word:
        text: str

    assert in_order([frozenset("bc"), frozenset("ad")]) == [frozenset("ad"), frozenset("bc")]
    assert in_order([Word("b"), Word("a")]) == [Word("a"), Word("b")]


@pytest.mark.parametrize("key", [float("nan"), object()], ids=["nan", "object"])
def test_a_key_with_no_stable_identity_is_refused(key):
    with pytest.raises(InputError, match="cannot be a key"):
        partition(key, 2)
