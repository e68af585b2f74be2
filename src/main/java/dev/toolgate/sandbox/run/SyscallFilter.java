package dev.toolgate.sandbox.run;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A seccomp program against the two ways out that namespaces leave: typing into the terminal, which the user's shell
 * would then obey, and vsock, which reaches a virtual machine's host from any network namespace.
 */
enum SyscallFilter {
    AMD64(0xc000003e, 16, 41),
    AARCH64(0xc00000b7, 29, 198);

    private static final int IO_URING_SETUP = 425;
    private static final int FIRST_X32_CALL = 0x40000000;
    private static final int TIOCSTI = 0x5412;
    private static final int TIOCLINUX = 0x541c;
    private static final int AF_VSOCK = 40;

    // Offsets in struct seccomp_data. Those of the arguments give the low half, which is all that these calls read.
    private static final int CALL = 0;
    private static final int ARCHITECTURE = 4;
    private static final int FIRST_ARGUMENT = 16;
    private static final int SECOND_ARGUMENT = 24;

    private static final int ALLOW = 0x7fff0000;
    private static final int KILL = 0x80000000;
    private static final int EPERM = 0x00050001;
    private static final int ENOSYS = 0x00050026;

    /** A struct sock_filter: a jump skips that many instructions. */
    private record Instruction(int code, int skipIfTrue, int skipIfFalse, int operand) {}

    private final int architecture;
    private final int ioctl;
    private final int socket;

    SyscallFilter(int architecture, int ioctl, int socket) {
        this.architecture = architecture;
        this.ioctl = ioctl;
        this.socket = socket;
    }

    static SyscallFilter of(String processor) throws IOException {
        return switch (processor) {
            case "amd64" -> AMD64;
            case "aarch64" -> AARCH64;
            default -> throw new IOException("run needs an x86-64 or ARM64 processor, and this one is " + processor);
        };
    }

    byte[] compile() {
        Instruction[] program = {
            // Another ABI numbers its calls differently.
            load(ARCHITECTURE),
            ifEqual(architecture, 1, 0),
            answer(KILL),
            load(CALL),
            ifAtLeast(FIRST_X32_CALL, 1, 0),
            // io_uring can open sockets without a system call that seccomp sees.
            ifEqual(IO_URING_SETUP, 0, 1),
            answer(ENOSYS),
            ifEqual(socket, 0, 2),
            load(FIRST_ARGUMENT),
            ifEqual(AF_VSOCK, 4, 5),
            ifEqual(ioctl, 0, 4),
            load(SECOND_ARGUMENT),
            ifEqual(TIOCSTI, 1, 0),
            ifEqual(TIOCLINUX, 0, 1),
            answer(EPERM),
            answer(ALLOW)
        };
        ByteBuffer bytes = ByteBuffer.allocate(program.length * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (Instruction instruction : program) {
            bytes.putShort((short) instruction.code())
                    .put((byte) instruction.skipIfTrue())
                    .put((byte) instruction.skipIfFalse())
                    .putInt(instruction.operand());
        }
        return bytes.array();
    }

    private static Instruction load(int offset) {
        return new Instruction(0x20, 0, 0, offset);
    }

    private static Instruction ifEqual(int value, int skipIfTrue, int skipIfFalse) {
        return new Instruction(0x15, skipIfTrue, skipIfFalse, value);
    }

    private static Instruction ifAtLeast(int value, int skipIfTrue, int skipIfFalse) {
        return new Instruction(0x35, skipIfTrue, skipIfFalse, value);
    }

    private static Instruction answer(int action) {
        return new Instruction(0x06, 0, 0, action);
    }
}
