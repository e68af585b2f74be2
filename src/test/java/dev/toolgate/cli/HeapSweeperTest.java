package dev.toolgate.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeapSweeperTest {
    @ParameterizedTest(name = "{0} MiB used, {1} alive last time: {2}")
    @CsvSource({"16, 0, false", "17, 0, true", "26, 10, false", "27, 10, true", "400, 200, false", "401, 200, true"})
    void theHeapIsCollectedOnceItHasDoubledAndGrownBySixteenMebibytes(long used, long alive, boolean due) {
        assertThat(HeapSweeper.isDue(used << 20, alive << 20)).isEqualTo(due);
    }
}
