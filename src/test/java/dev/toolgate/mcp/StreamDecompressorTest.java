package dev.toolgate.mcp;

import static com.google.common.primitives.Bytes.concat;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

class StreamDecompressorTest {
    @Test
    void theOutputIsTheSameHoweverInputAndOutputAreSliced() throws IOException {
        Random random = new Random(1952);
        for (int i = 0; i < 300; i++) {
            byte[] plain = new byte[random.nextInt(3000)];
            for (int at = 0; at < plain.length; at += 1 + random.nextInt(400)) {
                plain[at] = (byte) random.nextInt();
            }
            byte[] member = Bodies.gzip(plain);
            byte[] header = HexFormat.of()
                    .parseHex(i % 4 == 0 ? "1f8b081e0000000000ff0200aa006e0063000000" : "1f8b08040000000000ff0000");
            boolean gzip = i % 2 == 0;
            byte[] packed = gzip
                    ? concat(header, Arrays.copyOfRange(member, 10, member.length), member)
                    : Bodies.deflate(plain);

            ByteArrayOutputStream out = new ByteArrayOutputStream();
            try (StreamDecompressor decoder = new StreamDecompressor(gzip ? Coding.GZIP : Coding.DEFLATE)) {
                for (int at = 0; at < packed.length; ) {
                    int length = Math.min(random.nextInt(20), packed.length - at);
                    decoder.feed(ByteBuffer.wrap(packed, at, length));
                    at += length;
                    out.write(drain(decoder, 1 + random.nextInt(300)));
                }
                assertThat(decoder.isComplete()).isTrue();
            }
            assertThat(out.toByteArray()).isEqualTo(gzip ? concat(plain, plain) : plain);
        }
    }

    @Test
    void whatWasFlushedComesOutWithoutATrailer() throws IOException {
        byte[] event = Bodies.json("data: {}\n\n");
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(packed, true);
                StreamDecompressor decoder = new StreamDecompressor(Coding.GZIP)) {
            out.write(event);
            out.flush();
            decoder.feed(ByteBuffer.wrap(packed.toByteArray()));

            assertThat(drain(decoder, 3)).isEqualTo(event);
            assertThat(decoder.isComplete()).isFalse();
        }
    }

    private static byte[] drain(StreamDecompressor decoder, int sliceSize) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        byte[] slice = new byte[sliceSize];
        for (int count; (count = decoder.read(slice, 0, sliceSize)) > 0; ) {
            out.write(slice, 0, count);
        }
        return out.toByteArray();
    }
}
