"""The stages of each style, in order."""

from collections.abc import Sequence
from copy import copy

from parakeet_live.streaming.text.cursor import Cursor
from parakeet_live.streaming.text.phrases import Grammar
from parakeet_live.streaming.text.stages.code import Code
from parakeet_live.streaming.text.stages.corrections import Corrections
from parakeet_live.streaming.text.stages.fillers import Fillers
from parakeet_live.streaming.text.stages.marks import Commands, Marks
from parakeet_live.streaming.text.stages.replacements import Replacements
from parakeet_live.streaming.text.stages.spelling import Spelling
from parakeet_live.streaming.text.stages.stage import Stage
from parakeet_live.streaming.text.stages.stutters import Stutters
from parakeet_live.streaming.text.stages.written_forms import WrittenForms
from parakeet_live.streaming.text.units import Pause, Unit
from parakeet_live.streaming.text.writer import Edit, Writer


class Pipeline:
    def __init__(self, stages: Sequence[Stage], writer: Writer | None) -> None:
        self._stages, self._writer = stages, writer

    @classmethod
    def written(cls) -> "Pipeline":
        return cls([WrittenForms()], None)

    @classmethod
    def dictation(cls, cursor: Cursor | None, says_marks: bool) -> "Pipeline":
        cleaning = Fillers(), Replacements(), Spelling(), Stutters()
        return cls([*cleaning, WrittenForms(), Code(), Marks(says_marks), Commands(), Corrections()], Writer(cursor))

    def fork(self) -> "Pipeline":
        return Pipeline([copy(stage) for stage in self._stages], copy(self._writer))

    def push(self, units: Sequence[Unit], grammar: Grammar, silence: Pause = Pause.NONE, last: bool = False) -> Edit:
        """`silence` follows the units. A long one lets all that is held go, and `last` says that no more will come."""
        flush = silence == Pause.LONG
        for stage in self._stages:
            units = stage.run(units, grammar, silence)
            if any(unit.is_word for unit in stage.held):
                silence = Pause.NONE  # it is not what follows the units that were passed on
        if not self._writer:
            return Edit(0, tuple(unit.token(" " * unit.space_before + unit.text) for unit in units))
        edit = self._writer.write(units, grammar)
        return self._writer.flush(last) if flush else edit
