package dev.toolgate.measure;

import dev.toolgate.stage.Stage;

/** A way from a caller to an origin. */
enum Way {
    HTTP1("inspected HTTP/1.1", false, Server.Door.HTTP1),
    HTTP2("inspected HTTP/2", true, Server.Door.HTTP2),
    HTTP1_TO_2("HTTP/1.1 to an HTTP/2 origin", false, Server.Door.HTTP2),
    HTTP2_TO_1("HTTP/2 to an HTTP/1.1 origin", true, Server.Door.HTTP1),
    PLAIN("plain HTTP in a tunnel", false, Server.Door.PLAIN),
    RELAY("relayed tunnel", false, Server.Door.HTTP1);

    final boolean http2;
    final Server.Door door;
    private final String description;

    Way(String description, boolean http2, Server.Door door) {
        this.description = description;
        this.http2 = http2;
        this.door = door;
    }

    String host() {
        return this == RELAY ? Stage.OTHER : Stage.MCP;
    }

    @Override
    public String toString() {
        return description;
    }
}
