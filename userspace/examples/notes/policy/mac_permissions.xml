<!-- SPDX-License-Identifier: BSD-3-Clause -->
<policy>
    <signer signature="@SELF">
        <package name="org.example.notes">
            <seinfo value="notes" />
        </package>
    </signer>
</policy>
