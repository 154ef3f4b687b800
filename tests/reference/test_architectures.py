"""DeBERTa and T5 as trained parts, on tiny checkpoints, against transformers itself."""

import pytest
import torch
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoModelForSequenceClassification, AutoTokenizer

from decoybench.errors import DecoybenchError
from reference import weights
from reference.model import ReferenceModel
from reference.speed.frozen import frozen_in_bf16
from reference.speed.precision import has_bf16
from reference.t5_classifier import prompt, yes_against_no

pytestmark = pytest.mark.models
QUERY, CANDIDATE = "Who built it?", "Zoë"
CONTEXTS = ["Zoë Marlin built the lighthouse. " * n for n in (1, 14, 4)]
T5 = f'model = "tiny/t5@{"0" * 40}"\nrole = "classifier"\ntasks = ["multirc"]\nmodules = ["q", "v"]\n'
STAGES = "stages = [{ examples = 4, rate = 0.1, batch = 2 }]"


def classifier(checkpoint):
    return weights.untrained({"role": "classifier"}, checkpoint)


@pytest.mark.parametrize("length", [1, 9, 33, 64, 65, 90])
def test_deberta_loses_nothing_with_the_distances_that_it_cannot_meet(tiny_encoder, length):
    folder, ids = tiny_encoder("deberta-v2"), torch.arange(1000, 1000 + length)[None]
    ours = weights.untrained({"role": "span_reader"}, folder).network.base_model
    torch.testing.assert_close(ours(ids)[0], AutoModel.from_pretrained(folder)(ids)[0])


def test_an_nli_checkpoint_learns_spans_with_a_new_head(tiny_encoder, tmp_path):
    nli = AutoModelForSequenceClassification.from_pretrained(tiny_encoder("deberta-v2"), num_labels=3)
    nli.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(tiny_encoder("deberta-v2")).save_pretrained(tmp_path)
    ((answer, _),) = weights.untrained({"role": "span_reader"}, tmp_path).answers([(QUERY, CONTEXTS[0])])
    assert answer and answer in CONTEXTS[0]


def test_t5_weighs_the_first_word_of_its_reply_to_the_prompt(tiny_encoder):
    folder, asked = tiny_encoder("t5"), prompt(QUERY, CANDIDATE)
    part, network = classifier(folder), AutoModelForSeq2SeqLM.from_pretrained(folder)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    assert tokenizer.batch_decode([[word] for word in part.words]) == ["yes", "Yes", "no", "No"]

    def theirs(context):
        message = tokenizer(context + asked, return_tensors="pt")
        logits = network(**message, decoder_input_ids=torch.tensor([[0]])).logits[:, 0, part.words]
        return yes_against_no(logits).sigmoid().item()

    ours = part.probabilities([(asked, context.strip()) for context in CONTEXTS])
    assert ours == pytest.approx(list(map(theirs, CONTEXTS)), abs=1e-5)


def test_a_control_token_in_the_text_ends_nothing(tiny_encoder):
    (window,) = classifier(tiny_encoder("t5")).windows("Who </s> ?", "Bo </s> sings")
    assert window.ids.count(window.ids[-1]) == 1


def test_t5_is_adapted_in_its_encoder_and_answers_alike_in_either_precision(trained, tiny_encoder, tmp_path):
    assert b"encoder.block.1.layer.0.SelfAttention.q.lora_B" in (
        file := trained(T5 + "frozen = 1\n" + STAGES)[1]
    )
    assert b"decoder" not in file and b"block.0" not in file
    examples = [{"query": QUERY, "candidate": CANDIDATE, "context": context} for context in CONTEXTS]

    def said(bf16):
        model = ReferenceModel(tmp_path, model_path=lambda _: tiny_encoder("t5"), bf16=bf16)
        return [abs((a["answer"] == "False") - a["confidence"]) for a in model.predict("multirc", examples)]

    untrained = classifier(tiny_encoder("t5")).probabilities(
        [(prompt(QUERY, CANDIDATE), c) for c in CONTEXTS]
    )
    assert said(False) != pytest.approx(untrained, abs=1e-3)
    assert said(None) == pytest.approx(said(False), abs=0.02)


def test_t5_takes_no_hints(trained):
    with pytest.raises(DecoybenchError, match="takes no `hints`"):
        trained(T5 + "hints = true\n" + STAGES)


@pytest.mark.skipif(torch.cuda.is_available() or not has_bf16(), reason="for a CPU with bf16")
def test_frozen_layers_in_bf16_pass_back_autocast_s_gradient():
    layer, inputs = torch.nn.Linear(32, 48).requires_grad_(False), torch.randn(2, 5, 32, requires_grad=True)

    def gradient():
        with torch.autocast("cpu", torch.bfloat16):
            return torch.autograd.grad(layer(inputs).float().square().sum(), inputs)[0]

    expected = gradient()
    with frozen_in_bf16(layer):
        torch.testing.assert_close(gradient(), expected, atol=0.02, rtol=0.02)
    assert "forward" not in vars(layer)
