"""The command that writes the model's weights, on a little invented mail."""

from click.testing import CliRunner

from benchmarks import fit, networks
from itmd.model.data import Settings
from itmd.model.ranking import weights
from tests.support.invented import TOPICS, Writer


def test_it_writes_weights_that_file_mail_it_was_not_fitted_on(tmp_path, monkeypatch):
    monkeypatch.setattr(networks, "STEPS", 60)
    monkeypatch.setattr(fit, "FOR_BLEND", {"away": 150, "pile": 130})
    monkeypatch.setattr(fit, "FOR_OTHERS", {"away": 150, "pile": 130})
    for seed in range(2):
        writer = Writer(seed)
        for number, topic in enumerate(list(TOPICS) * 30):
            folder = tmp_path / "corpus" / f"user{seed}" / topic.replace("/", "-")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.eml").write_bytes(writer.mail(topic))
    output = tmp_path / "weights.json"
    arguments = [tmp_path / "corpus", "--model", "naive-bayes", "--score", "away", "--output", output]
    result = CliRunner().invoke(fit.main, list(map(str, arguments)), catch_exceptions=False)
    assert "| corpus | away | 1.000 | 1.000 | 1.000 |" in result.stdout
    new, shipped = weights.load(output), weights.load(Settings.weights)
    assert new.models["blend"] == shipped.models["blend"]
    assert new.models["naive-bayes"] != shipped.models["naive-bayes"]
