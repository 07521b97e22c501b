from bot.render.installers.search import holds_installer


def test_an_example_in_a_csv_is_no_installer():
    application = b'{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}'
    csv = b"kind: ClusterServiceVersion\nmetadata:\n  annotations:\n    alm-examples: '[%s]'\n" % application

    assert holds_installer("app.json", application)
    assert not holds_installer("argocd.clusterserviceversion.yaml", csv)
