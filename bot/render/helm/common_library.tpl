{{/*
Answers in place of Bitnami's `common` library chart, which is never fetched. Names, labels, images, security contexts
and secrets' names come out as they do there. Affinities, resource presets and passwords only have the right shape.
`common_library.py` adds the helpers that print a constant.
*/}}

{{- define "manifest-review.dns" }}{{ trunc 63 . | trimSuffix "-" }}{{ end }}
{{- define "manifest-review.full-name" }}{{ $chart := index . 0 }}{{ $values := index . 1 }}{{ $release := index . 2 }}
  {{- $name := ($values).nameOverride | default $chart }}
  {{- $usual := contains $name $release | ternary $release (print $release "-" $name) }}
  {{- ($values).fullnameOverride | default $usual | include "manifest-review.dns" }}
{{- end }}

{{- define "common.names.name" }}{{ .Values.nameOverride | default .Chart.Name | include "manifest-review.dns" }}{{ end }}
{{- define "common.names.chart" }}
  {{- print .Chart.Name "-" .Chart.Version | replace "+" "_" | include "manifest-review.dns" }}
{{- end }}
{{- define "common.names.namespace" }}{{ .Values.namespaceOverride | default .Release.Namespace }}{{ end }}
{{- define "common.names.fullname" }}{{ list .Chart.Name .Values .Release.Name | include "manifest-review.full-name" }}{{ end }}
{{- define "common.names.fullname.namespace" }}
  {{- print (include "common.names.fullname" .) "-" (include "common.names.namespace" .) | include "manifest-review.dns" }}
{{- end }}
{{- define "common.names.dependency.fullname" }}
  {{- list .chartName .chartValues .context.Release.Name | include "manifest-review.full-name" }}
{{- end }}

{{- define "common.tplvalues.render" }}{{ $text := .value }}
  {{- if not (kindIs "string" $text) }}{{ $text = toYaml $text }}{{ end }}
  {{- if not (contains "{{" $text) }}{{ $text }}
  {{- else if .scope }}{{ tpl (print "{{- with .Scope }}" $text "{{- end }}") (merge (dict "Scope" .scope) .context) }}
  {{- else }}{{ tpl $text .context }}{{ end }}
{{- end }}
{{- define "manifest-review.first-wins" }}{{ $all := dict }}{{ $call := index . 1 }}
  {{- range index . 0 }}
    {{- $text := include "common.tplvalues.render" (dict "value" . "context" $call.context "scope" $call.scope) }}
    {{- $all = merge $all (fromYaml $text) }}
  {{- end }}{{ toYaml $all }}
{{- end }}
{{- define "common.tplvalues.merge" }}{{ list .values . | include "manifest-review.first-wins" }}{{ end }}
{{- define "common.tplvalues.merge-overwrite" }}{{ list (reverse .values) . | include "manifest-review.first-wins" }}{{ end }}

{{- define "manifest-review.labels" }}{{ $dot := .context | default . }}
  {{- $own := dict "helm.sh/chart" (include "common.names.chart" $dot) }}
  {{- $version := $dot.Chart.AppVersion | replace "+" "_" }}
  {{- range $key, $value := dict "name" (include "common.names.name" $dot) "instance" $dot.Release.Name "managed-by" "Helm" "version" $version }}
    {{- if $value }}{{ $_ := set $own (print "app.kubernetes.io/" $key) $value }}{{ end }}
  {{- end }}
  {{- list (list (.customLabels | default dict) $own) (dict "context" $dot) | include "manifest-review.first-wins" }}
{{- end }}
{{- define "common.labels.standard" }}{{ include "manifest-review.labels" . }}{{ end }}
{{- define "common.labels.matchLabels" }}
  {{- pick (include "manifest-review.labels" . | fromYaml) "app.kubernetes.io/name" "app.kubernetes.io/instance" | toYaml }}
{{- end }}

{{- define "common.images.image" }}{{ $image := .imageRoot }}
  {{- with (.global).imageRegistry | default $image.registry }}{{ . }}/{{ end }}{{ $image.repository }}
  {{- with $image.digest }}@{{ . }}{{ else }}:{{ $image.tag | default (.chart).AppVersion }}{{ end }}
{{- end }}
{{- define "common.images.version" }}{{ $tag := toString .imageRoot.tag }}
  {{- if regexMatch `^\d+(\.\d+){0,2}([-+][\w.+-]+)?$` $tag }}{{ with semver $tag }}{{ .Major }}.{{ .Minor }}.{{ .Patch }}{{ end }}
  {{- else }}{{ .chart.AppVersion }}{{ end }}
{{- end }}
{{- define "manifest-review.pull-secrets" }}{{ $given := (.global).imagePullSecrets | default list }}{{ $items := list }}
  {{- range .images }}{{ $given = concat $given ((.).pullSecrets | default list) }}{{ end }}
  {{- range $given }}{{ $name := . }}{{ if kindIs "map" . }}{{ $name = .name }}{{ end }}
    {{- if $.context }}{{ $name = tpl (toString $name) $.context }}{{ end }}
    {{- $items = append $items (print "\n  - name: " $name) }}
  {{- end }}
  {{- with uniq $items }}imagePullSecrets:{{ join "" . }}{{ end }}
{{- end }}
{{- define "common.images.pullSecrets" }}{{ pick . "global" "images" | include "manifest-review.pull-secrets" }}{{ end }}
{{- define "common.images.renderPullSecrets" }}
  {{- merge (dict "global" .context.Values.global) . | include "manifest-review.pull-secrets" }}
{{- end }}

{{- define "common.compatibility.isOpenshift" }}{{ if .Capabilities.APIVersions.Has "security.openshift.io/v1" }}true{{ end }}{{ end }}
{{- define "common.compatibility.renderSecurityContext" }}
  {{- $wishes := (.context.Values.global).compatibility }}{{ $mode := toString (($wishes).openshift).adaptSecurityContext }}
  {{- $adapts := or (eq $mode "force") (and (eq $mode "auto") (include "common.compatibility.isOpenshift" .context)) }}
  {{- $kept := omit .secContext "enabled" }}
  {{- if $adapts }}{{ $kept = omit $kept "runAsUser" "runAsGroup" "fsGroup" }}{{ end }}
  {{- if and (or $adapts ($wishes).omitEmptySeLinuxOptions) (not $kept.seLinuxOptions) }}{{ $kept = omit $kept "seLinuxOptions" }}{{ end }}
  {{- toYaml ($kept.privileged | empty | ternary $kept (omit $kept "capabilities")) }}
{{- end }}

{{- define "common.capabilities.kubeVersion" }}
  {{- coalesce (.Values.global).kubeVersion .Values.kubeVersion .Capabilities.KubeVersion.Version }}
{{- end }}
{{- define "common.capabilities.psp.supported" }}
  {{- if include "common.capabilities.kubeVersion" . | semverCompare "<1.25-0" }}true{{ end }}
{{- end }}
{{- define "common.capabilities.apiVersions.has" }}{{ $root := .context }}
  {{- $listed := coalesce ($root.Values.global).apiVersions $root.Values.apiVersions $root.Capabilities.APIVersions }}
  {{- if has .version $listed }}true{{ end }}
{{- end }}

{{- define "common.ingress.backend" }}{{ $port := dict "name" .servicePort }}
  {{- if not (kindIs "string" .servicePort) }}{{ $port = dict "number" (int .servicePort) }}{{ end }}
  {{- dict "service" (dict "name" .serviceName "port" $port) | toYaml }}
{{- end }}
{{- define "common.ingress.certManagerRequest" }}
  {{- if pick (.annotations | default dict) "cert-manager.io/cluster-issuer" "cert-manager.io/issuer" "kubernetes.io/tls-acme" }}true{{ end }}
{{- end }}

{{- define "common.storage.class" }}
  {{- with coalesce (.global).storageClass .persistence.storageClass (.global).defaultStorageClass }}
    {{- dict "storageClassName" (eq . "-" | ternary "" .) | toYaml }}
  {{- end }}
{{- end }}

{{- define "common.secrets.name" }}{{ $given := .existingSecret }}{{ if kindIs "map" $given }}{{ $given = $given.name }}{{ end }}
  {{- $own := list (include "common.names.fullname" .context) .defaultNameSuffix | compact | join "-" }}
  {{- $given | default (include "manifest-review.dns" $own) }}
{{- end }}
{{- define "common.secrets.key" }}
  {{- if and (kindIs "map" .existingSecret) (.existingSecret).keyMapping }}{{ get .existingSecret.keyMapping .key }}{{ else }}{{ .key }}{{ end }}
{{- end }}
{{- define "common.secrets.lookup" }}{{ with .defaultValue }}{{ toString . | b64enc }}{{ end }}{{ end }}
{{- define "common.secrets.passwords.manage" }}{{ $text := .skipB64enc | empty | ternary (b64enc "xxxxxxxxxx") "xxxxxxxxxx" }}
  {{- .skipQuote | empty | ternary (quote $text) $text }}
{{- end }}

{{- define "common.utils.checksumTemplate" }}
  {{- $text := include (print .context.Template.BasePath .path) .context }}
  {{- omit (fromYaml $text) "apiVersion" "kind" "metadata" | toYaml | sha256sum }}
{{- end }}
{{- define "common.utils.getValueFromKey" }}{{ $found := .context.Values }}
  {{- range splitList "." .key }}{{ $found = index ($found | default dict) . }}{{ end }}{{ $found | default "" }}
{{- end }}
{{- define "common.utils.getKeyFromList" }}{{ $given := list }}
  {{- range .keys }}
    {{- if include "common.utils.getValueFromKey" (dict "key" . "context" $.context) }}{{ $given = append $given . }}{{ end }}
  {{- end }}{{ concat $given .keys | first }}
{{- end }}

{{- define "common.affinities.topologyKey" }}{{ .topologyKey | default "kubernetes.io/hostname" }}{{ end }}
{{- define "common.affinities.pods" }}{{ if .type }}preferredDuringSchedulingIgnoredDuringExecution: []{{ end }}{{ end }}
{{- define "common.affinities.nodes" }}{{ include "common.affinities.pods" . }}{{ end }}
{{- define "common.resources.preset" }}{{ dict "requests" (dict "cpu" "100m") | toYaml }}{{ end }}
