"""Searching a text for many phrases at once."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

import ahocorasick

T = TypeVar("T")
Finder = Callable[[str], Iterator[tuple[int, T]]]


def finder_of(phrases: Mapping[str, T]) -> Finder[T]:
    """A function that gives, for every phrase in a text, the place of its last character and its value."""
    automaton = ahocorasick.Automaton()
    for phrase, value in phrases.items():
        automaton.add_word(phrase, value)
    automaton.make_automaton()
    finder: Finder[T] = automaton.iter if phrases else lambda text: iter(())
    return finder
