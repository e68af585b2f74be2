package dev.toolgate.sandbox.lockdown;

import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.net.ssl.SSLContext;

/** A plain and a TLS origin in a process of their own, so that they can run in a namespace. They print each request. */
final class Servers {
    private Servers() {}

    /** Takes the file to write the origins' CA to. */
    public static void main(String[] arguments) throws Exception {
        Files.writeString(Path.of(arguments[0]), Stage.ORIGIN_CA.pem());
        serve("http:", null);
        serve("https:", Stage.ORIGIN_LEAF.serverContext());
    }

    private static void serve(String scheme, SSLContext tls) throws Exception {
        Origin origin = new Origin(Addresses.parse("::"), tls).handles((request, wire) -> {
            System.out.println("request " + request.text());
            wire.send(Origin.OK);
        });
        System.out.println(scheme + " " + origin.port());
    }
}
