package dev.toolgate.sandbox.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class HiddenPathsTest {
    private Path root;
    private Path policy;

    @BeforeEach
    void create(@TempDir Path folder) throws IOException {
        root = folder.toRealPath();
        policy = Files.createDirectory(root.resolve("policy"));
        Files.createFile(Files.createDirectory(root.resolve("v1")).resolve("a.yaml"));
    }

    private void link(String from, String to) throws IOException {
        Files.createSymbolicLink(root.resolve(from), Path.of(to));
    }

    private List<Path> hidden() throws IOException {
        return HiddenPaths.of(List.of(policy), List.of());
    }

    @Test
    void linksAreFollowedThroughEveryFolderTheyLeadTo() throws IOException {
        Path secret = Files.createFile(root.resolve("secret"));
        link("policy/shared", "../v1");
        link("v1/secret.yaml", secret.toString());
        link("v1/back", "../policy");

        assertThat(hidden()).containsExactly(policy, secret, root.resolve("v1"));
    }

    @Test
    void aConfigMapVolumeIsOneFolder() throws IOException {
        Files.move(root.resolve("v1"), policy.resolve("..2026"));
        link("policy/..data", "..2026");
        link("policy/a.yaml", "..data/a.yaml");

        assertThat(hidden()).containsExactly(policy);
    }

    @Test
    void aRouteThroughALinkThatTheCommandCouldReplaceIsRefused() throws IOException {
        link("current", "v1");
        link("policy/a.yaml", "../current/a.yaml");

        assertThatThrownBy(this::hidden).hasMessageContaining("leads through " + root.resolve("current"));
    }

    @Test
    void aDetourThroughAFolderThatTheCommandCouldReplaceIsRefused() throws IOException {
        Files.createDirectory(root.resolve("aside"));
        link("policy/a.yaml", "../aside/../v1/a.yaml");

        assertThatThrownBy(this::hidden).hasMessageContaining("leads through " + root.resolve("aside"));
    }

    @Test
    void aLinkThatLeadsNowhereIsRefused() throws IOException {
        link("policy/more", "../later");

        assertThatThrownBy(this::hidden).hasMessageContaining("leads nowhere");
    }

    @Test
    void aSecondHardLinkIsRefused() throws IOException {
        Files.createLink(policy.resolve("a.yaml"), root.resolve("v1/a.yaml"));

        assertThatThrownBy(this::hidden).hasMessageContaining("another hard link");
    }
}
