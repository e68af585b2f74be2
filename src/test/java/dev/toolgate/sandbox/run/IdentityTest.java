package dev.toolgate.sandbox.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.stage.Stage;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class IdentityTest {
    private static final Map<String, String> LABELS = Map.of("app", "research");
    private static final String PROFILE =
            Stage.ALLOW_LIST.replace("selector: {}", "selector: {matchLabels: {app: research}}");

    private static List<Manifest> objects(String... documents) {
        ManifestFile file =
                ManifestFile.ofYaml("test.yaml", String.join("---\n", documents).getBytes(UTF_8));
        assertThat(file.problems()).isEmpty();
        return file.objects();
    }

    @Test
    void theNamespaceIsTheOneWhosePolicySelectsTheLabels() {
        String global = PROFILE.replace("kind: ", "kind: Global").replace(", namespace: agents", "");

        assertThat(Identity.choose(null, Identity.USUAL_NAME, LABELS, objects(PROFILE, global))
                        .namespace())
                .isEqualTo("agents");
        assertThat(Identity.choose(null, Identity.USUAL_NAME, LABELS, objects(global))
                        .namespace())
                .isEqualTo("default");
    }

    @Test
    void severalNamespacesNeedAChoice() {
        List<Manifest> both = objects(PROFILE, PROFILE.replace("namespace: agents", "namespace: lab"));

        assertThatThrownBy(() -> Identity.choose(null, Identity.USUAL_NAME, LABELS, both))
                .hasMessageContaining("agents, lab");
        assertThat(Identity.choose("lab", Identity.USUAL_NAME, LABELS, both).namespace())
                .isEqualTo("lab");
    }

    @Test
    void theRulesOfASandboxDoNotSelectTheCommand() {
        assertThatThrownBy(() -> Identity.choose(
                        null, Identity.USUAL_NAME, Map.of("app", "reserch"), objects(PROFILE, Stage.OTHER_SANDBOX)))
                .hasMessageContaining("no policy selects a Pod with app=reserch");
    }

    @Test
    void aCommandThatNoPolicySelectsIsRefused() {
        assertThatThrownBy(() -> Identity.choose(null, Identity.USUAL_NAME, Map.of("app", "reserch"), objects(PROFILE)))
                .hasMessageContaining("no policy selects a Pod with app=reserch");
        assertThatThrownBy(() -> Identity.choose("lab", Identity.USUAL_NAME, LABELS, objects(PROFILE)))
                .hasMessageContaining("try --namespace agents");
    }

    @Test
    void aPodInThePolicyCannotTakeTheCommandsAddress() {
        List<Manifest> objects = objects(PROFILE, Stage.PODS.replace("127.0.0.2", Identity.ADDRESS.getHostAddress()));

        SandboxPolicy policy = new SandboxPolicy(
                Identity.choose(null, Identity.USUAL_NAME, LABELS, objects),
                objects,
                EngineOptions.DEFAULTS,
                new BlockedAddresses(List.of(), address -> false));

        assertThat(policy.snapshot().policyFor(Identity.ADDRESS).pod().labels()).isEqualTo(LABELS);
    }
}
