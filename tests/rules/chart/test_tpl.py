from tests.rules.chart.builders import chart, review

SOUND, BROKEN = 'a: |\n  b: 1\n  c: {{ print "x" }}\n', 'a: |\n  b: 1\n  c: "{{ print \\"x\\" }}"\n'
TPL = "{{ tpl .Values.a . }}"


def test_a_default_that_stops_parsing_is_told_without_a_render():
    [finding] = review(chart(BROKEN, TPL), chart(SOUND, TPL)).findings
    assert (finding.rule, finding.location[:2]) == ("render/failed", ("web/values.yaml", 3))


def test_not_if_it_was_broken_before_or_is_never_run():
    assert not review(chart(BROKEN + "# More.\n", TPL), chart(BROKEN, TPL)).findings
    assert not review(chart(BROKEN, "{{ .Values.a }}"), chart(SOUND, "{{ .Values.a }}")).findings
