"""How the sweep's own models are put into packs, held to the predicted cut of each pack."""

import pytest

from tidl_regress.graphs.view import view
from tidl_regress.harness.subject import Subject
from tidl_regress.offload import predict
from tidl_regress.options import Config, Options
from tidl_regress.sweep.packs import MOST_PORTS, Member, in_packs, pack
from tidl_regress.sweep.pinned import choose_models
from tidl_regress.targets import find_target

TARGET = find_target("11_02_04_00", "am68a")


def placement(job):
    return predict(view(job.model), Config(TARGET, job.options)).placement


@pytest.fixture(scope="module")
def members():
    families = "Softplus_among", "Softsign_among", "Relu", "Conv", "Add", "Softplus"
    drawn = choose_models(operators=["Softplus", "Softsign", "Relu"])
    alike = [
        each.generated
        for each in drawn
        if each.id.split(".")[0] in {*families, "graph"}
        and each.generated.model.opset_import[0].version == 13
    ]
    jobs = {each.seed: each.job(Options()) for each in alike if not each.optimiser}
    return {name: Member(Subject(job, []), placement(job)) for name, job in jobs.items()}


def test_packs_save_subgraphs_and_stay_within_the_importers_room(members):
    packs = [*in_packs(members)]
    names = [name for names in packs for name in names]
    assert len(names) == len({*names})
    jobs = [pack([members[name].subject.job for name in names]) for names in packs]
    assert max(len(job.model.graph.input) for job in jobs) <= MOST_PORTS
    alone = sum(len(members[name].foreseen.subgraphs) for name in names)
    assert sum(len(placement(job).subgraphs) for job in jobs) < alone * 0.7


def test_models_with_nodes_on_arm_stand_only_at_the_ends_of_a_pack(members):
    inner = [members[name].foreseen for names in in_packs(members) for name in names[1:-1]]
    assert inner
    assert not any(each.arm and each.subgraphs for each in inner)
