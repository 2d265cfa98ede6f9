import wordbreed


def test_the_analyser_splits_tags_and_parses(analyser):
    [sentence] = wordbreed.tag(analyser, "زار خالد السوق بدمشق.")
    found = {name: tags[3] for name, tags in sentence.tags.items()}
    assert (found["stem"], found["clitics"], found["stem_pos"]) == ("دمشق", "ب+-", "PROPN")
    assert (found["gloss"], found["head1"], found["label1"]) == ("Damascus", "زار", "VERB:root")
    assert sentence.tags["morphology"][0] == "Aspect=Perf"
