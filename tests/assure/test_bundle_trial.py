"""A bundle whose evidence ran in a trial."""

from support.trial import Trial, make_key


def test_the_overseer_is_checked_against_the_auditors_key(user):
    trial = Trial(user).approved()
    trial.admits()
    work, report = user.show()["id"], trial.step("report")["run"]
    assert "1 run, 0 incidents" in user.cloche("show", report).stdout
    claim = f"claim: It was overseen\nneeds: [governance]\nevidence: ['{work}', '{report}']\n"
    user.cloche("claim", user.write("claim.yaml", claim), "--bundle", "claim.tar")
    assert "--overseer" in str(user.json("verify", "claim.tar")["not_checked"])
    result = user.json("verify", "claim.tar", "--overseer", trial.key.with_suffix(".pub"))
    assert result["grade"] == "strong" and "your overseer's key" in str(result["checked"])
    other = make_key(user, user.home / "other.pem").with_suffix(".pub")
    (problem,) = user.json("verify", "claim.tar", "--overseer", other, expect=1)["problems"]
    assert "not by the one that you named" in problem
