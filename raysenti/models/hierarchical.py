"""Hierarchical attention (Yang et al., 2016): words make a sentence's vector, and sentences the review's."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import PositiveInt

from raysenti.batches import scoring_batches
from raysenti.models.network import Inputs
from raysenti.models.recurrent import Attention, RecurrentNetwork, SequenceReader
from raysenti.text.ragged import Ragged
from raysenti.text.vocabulary import END, SENTENCE_END, SENTENCE_MARKS, Vocabulary
from raysenti.text.words import Cleaning

WORDS_READ_TOGETHER = 4096


class Han(Attention):
    both_ways: ClassVar = True

    longest_sentence: PositiveInt = 48
    """A longer sentence is read in pieces of this many words."""

    def text_cleaning(self) -> Cleaning:
        return replace(super().text_cleaning(), punctuation=True)  # it is what ends a sentence

    def network(self, tokenizer: Vocabulary, classes: int) -> "HanNetwork":
        return HanNetwork(self, len(tokenizer), classes)


class HanNetwork(RecurrentNetwork):
    replays = False

    def __init__(self, model: Han, ids: int, classes: int) -> None:
        super().__init__(model, ids, classes)
        self.longest_sentence = model.longest_sentence
        self.sentences = SequenceReader(model, self.words.width)

    def inputs(self, tokens: Ragged) -> Inputs:
        return (tokens,)

    def forward(self, *inputs: Any, labels: torch.Tensor | None = None) -> torch.Tensor:
        return self.classify(self.drop(self.sentences(*self._sentence_vectors(*inputs))))

    def attention(self, tokens: Ragged) -> np.ndarray:
        """A word's weight in its sentence, times that of the sentence."""
        sentences = split_sentences(tokens, self.longest_sentence)
        of_sentences = self.sentences.attention(*self._sentence_vectors(tokens))
        return super().attention(sentences) * of_sentences.repeat(sentences.lengths)

    def _sentence_vectors(self, tokens: Ragged) -> tuple[torch.Tensor, torch.Tensor]:
        sentences = split_sentences(tokens, self.longest_sentence)
        groups = scoring_batches(sentences.lengths, WORDS_READ_TOGETHER)
        padded = (RecurrentNetwork.inputs(self, sentences.take(group)) for group in groups)
        vectors = torch.cat([self.read_words(*self.on_device(each)) for each in padded])
        place = np.argsort(np.concatenate(groups))
        of_review = Ragged(place, np.searchsorted(sentences.offsets, tokens.offsets))
        steps = torch.nn.functional.embedding(self.tensor(of_review.padded().T), vectors)
        return steps, self.tensor(of_review.lengths)


def split_sentences(tokens: Ragged, longest: int) -> Ragged:
    """The same ids, a row for each sentence. A run of marks such as "?!" ends one sentence."""
    ids, positions = tokens.values, np.arange(len(tokens.values))
    mark = (ids >= SENTENCE_END) & (ids < SENTENCE_END + len(SENTENCE_MARKS))
    begins = np.roll(mark, 1) & ~mark & (ids != END)
    begins[tokens.offsets[:-1]] = True
    since_beginning = positions - np.maximum.accumulate(positions * begins)
    return Ragged(ids, np.append(np.flatnonzero(since_beginning % longest == 0), len(ids)))
