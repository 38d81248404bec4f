import numpy as np
import pytest
import torch

from raysenti.models.recurrent import Lstm
from raysenti.text.ragged import Ragged
from raysenti.training.batch_size import largest_batch
from raysenti.training.classification import Classification
from raysenti.training.examples import Examples
from raysenti.training.team import Team


@pytest.mark.parametrize(("memory", "most", "expected"), [(1000, 500, 80), (1000, 30, 30), (10, 30, 1), (9, 30, 0)])
def test_the_search_finds_what_fits_with_the_longest_reviews(memory, most, expected):
    def run_out_of_memory(_, inputs):
        if inputs[0].numel() > memory:
            raise torch.OutOfMemoryError

    tokens = Ragged.from_lengths(np.ones(13, np.int32), [3, 10])
    examples = Examples(tokens, np.array([0, 1]), dict.fromkeys(["train", "dev", "test"], np.arange(2)), range(2), 2)
    task = Classification(Lstm(), examples, Team())
    task.network.embed.register_forward_pre_hook(run_out_of_memory)
    assert largest_batch(task, most) == expected
