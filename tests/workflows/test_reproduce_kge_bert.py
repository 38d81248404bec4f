from samples import TINY_BERT, sentences, write

import raysenti


def test_the_page_has_the_four_tables_and_the_ablation(tmp_path):
    rows = [row | {"text": f"{row['text']} Viewers love {row['film']}. Fans hate sequels."} for row in sentences(210)]
    settings = {"encoder": TINY_BERT, "epochs": 1, "max_length": 32}
    report = raysenti.reproduce_kge_bert(write(tmp_path / "in.csv", rows), tmp_path / "out", settings=settings)

    page = (tmp_path / "out/results/kge-bert.md").read_text()
    assert page.count("| The paper, random 80/20 | BERT-large |") == 4
    assert page.count("| bert_uncased_L-2_H-128_A-2 | 1 |") == 4 * 2 + len(report["ablations"]) + 2
    assert f"| {100 * report['own']['bert']['test']['accuracy']:.1f} (" in page
    changed = {name: (run["settings"], run["model"]) for name, run in report["ablations"].items()}
    assert len({str(each) for each in changed.values()}) == len(changed)
