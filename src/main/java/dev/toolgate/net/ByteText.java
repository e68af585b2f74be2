package dev.toolgate.net;

import java.util.Arrays;

/** Text that is built as bytes, one for each character, in an array that is used again. For one thread. */
public final class ByteText {
    private static final int USUAL = 8192;

    private byte[] bytes = new byte[USUAL];
    private int length;

    public ByteText add(String text) {
        int at = extend(text.length());
        byte[] target = bytes;
        for (int i = 0; i < text.length(); i++) {
            target[at + i] = toByte(text.charAt(i));
        }
        return this;
    }

    public ByteText add(char character) {
        int at = extend(1);
        bytes[at] = toByte(character);
        return this;
    }

    public ByteText add(byte[] source, int from, int size) {
        int at = extend(size);
        System.arraycopy(source, from, bytes, at, size);
        return this;
    }

    /** Makes room for that many more bytes in the {@link #array}, and returns where they go. */
    public int extend(int size) {
        if (size > bytes.length - length) {
            bytes = Arrays.copyOf(bytes, 2 * (length + size));
        }
        length += size;
        return length - size;
    }

    public byte[] array() {
        return bytes;
    }

    public int length() {
        return length;
    }

    /** Empties it, and lets go of the room that a long text took. */
    public ByteText clear() {
        length = 0;
        if (bytes.length > USUAL) {
            bytes = new byte[USUAL];
        }
        return this;
    }

    /** A character that is no byte becomes "?", so that it cannot turn into a line break. */
    private static byte toByte(char character) {
        return (byte) (character > 0xff ? '?' : character);
    }
}
