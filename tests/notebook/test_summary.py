from html import escape

import somviz


def test_a_cells_value_gives_the_answers_ranking_and_maps_and_names_stay_text(views):
    name = '<img src=x onerror="alert(1)">'
    study = somviz.analyze({name: views[0]["sharp"], "noise": views[0]["noise"]}, views[1], dims=(), sides=(4,))
    page = study._repr_html_()
    assert all(answer.question in page for answer in study.answers())
    assert f"{study.ranking().set_index('descriptors').loc['noise', 'score']:.1%}" in page
    assert page.count("<img") == page.count('<img src="data:image/') == 1
    assert escape(name, quote=False)[:20] in page


def test_a_study_without_labels_has_maps_and_no_ranking(views):
    page = somviz.analyze(views[0]["sharp"], dims=(), sides=(4,))._repr_html_()
    assert ("<table" in page, 'alt="U-matrix"' in page) == (False, True)
