"""Whether users can have had a set of invented values before the change."""

import pytest

from tests.harness import review
from tests.render.helm.charts import DEPLOYMENT, VALUES, chart
from tests.rules.crd.builders import comparisons, crd, field, version

TEMPLATE = "# disk.class\n" + crd(version(field("type: string, default: DEFAULT")))


@pytest.mark.parametrize(("key", "count"), [("offered", 0), ("pod", 1)])
def test_a_value_under_a_new_key_is_new_though_its_last_words_were_known(helm, key, count):
    values = "pod: {disk: {class: ''}}\n"
    old = chart(values=values, template=TEMPLATE.replace("DEFAULT", "slow"))
    default = f"{{{{ if .Values.{key}.disk.class }}}}fast{{{{ else }}}}slow{{{{ end }}}}"
    new = chart(values=values.replace("pod", key), template=TEMPLATE.replace("DEFAULT", default))

    assert len(comparisons(review(new, old))) == count


@pytest.mark.parametrize(("known", "rules"), [("own", []), ("ca", ["object/invalid"])])
def test_a_new_mode_may_want_a_value_that_has_no_default(helm, known, rules):
    def with_volume(mode, name):
        volume = f'{{{{ if eq .Values.mode "{mode}" }}}}{name}{{{{ else }}}}tls{{{{ end }}}}'
        template = DEPLOYMENT + f'      volumes:\n      - name: ca\n        secret:\n          secretName: "{volume}"\n'
        return chart(values=VALUES + "mode: none\ngiven: ''\n", template=template)

    report = review(with_volume("ca", "{{ .Values.given }}"), with_volume(known, "own"))

    assert [it.rule for it in report.findings] == rules
