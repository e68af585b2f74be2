package dev.toolgate.audit.chain;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckpointFileTest {
    @TempDir
    Path state;

    @Test
    void itDoesNotGrowWithTimeAndKeepsItsNewerHalfWhenFull() throws Exception {
        Path log = Files.createFile(state.resolve("decisions.jsonl"));
        Path file = LogFiles.checkpoints(log);
        Chain chain = new Chain(new Signer(state, () -> "1", List.of()), log, 8192);
        try (FileChannel channel = FileChannel.open(log, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            chain.started();
            for (int i = 0; i < 20; i++) {
                chain.catchUp(channel);
                ChainedLines lines = chain.nextLines();
                ByteBuffer text = ByteBuffer.allocate(200);
                lines.put("{\"id\":\"a\"}\n".getBytes(UTF_8), text);
                channel.write(text.flip());
                chain.written(lines);
                chain.sign();
            }
            assertThat(Files.readAllLines(file)).hasSize(2);

            for (int i = 0; i < 100; i++) {
                chain.started();
                chain.sign();
            }
        }
        assertThat(Files.size(file)).isBetween(3000L, 9000L);
        assertThat(status()).containsExactly(Finding.Status.WHOLE);
        List<String> lines = Files.readAllLines(file);
        Files.write(file, lines.subList(1, lines.size()));
        assertThat(status()).containsExactly(Finding.Status.TAMPERED);
    }

    private List<Finding.Status> status() throws IOException {
        List<Finding.Status> found = new ArrayList<>();
        new Verifier(state, null).verify(List.of(), List.of(), finding -> found.add(finding.status()));
        return found;
    }
}
